import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'multiple-hubs',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('multiple-hubs is not built yet')),
});
