import { defineConfig } from 'hubfn';
import teamLabel from './functions/team-label.js';

// Built-in functions from 'hubfn/ocm', such as hubAccept, can be listed here too.
export default defineConfig({
  functions: [teamLabel],
});
