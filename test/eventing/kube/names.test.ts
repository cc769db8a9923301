import t from 'tap';
import { isDnsSubdomain } from '../../../eventing/kube/names.js';

t.test('a subdomain is labels joined by dots, in at most 253 characters', async (t) => {
  const valid = ['a', '0', 'a-b', 'a--b.c', 'a.b.c', 'a'.repeat(253)];
  const invalid = ['', '.', 'a.', '.a', 'a..b', '-a', 'a-', 'a-.b', 'a.-b', 'A', 'a_b', 'a\n', 'a'.repeat(254)];
  t.strictSame([...valid, ...invalid].filter(isDnsSubdomain), valid);
});
