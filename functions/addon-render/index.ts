import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'addon-render',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('addon-render is not built yet')),
});
