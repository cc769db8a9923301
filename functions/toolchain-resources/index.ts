import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'toolchain-resources',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('toolchain-resources is not built yet')),
});
