import { defineConfig } from 'hubfn';
import inventory from './inventory.js';

export default defineConfig({ functions: [inventory] });
