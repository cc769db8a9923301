import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'csr-approve',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('csr-approve is not built yet')),
});
