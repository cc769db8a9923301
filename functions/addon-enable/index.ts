import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'addon-enable',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('addon-enable is not built yet')),
});
