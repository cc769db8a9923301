import { defineFunction } from '../../eventing/index.js';

export default defineFunction({
  name: 'hosted-kubeconfig',
  summary: 'Not built yet',
  watches: [],
  access: [],
  plan: () => Promise.reject(new Error('hosted-kubeconfig is not built yet')),
});
