import t from 'tap';
import { FUNCTIONS } from '../../../functions/index.js';
import { permissionsOf } from '../../../infra/manifests/rbac.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { scratchFile } from '../../support/processes.js';

const functionsWith = async (choice) => (await loadSetup(FUNCTIONS, choice)).functions;
const brakedWith = async (choice) => (await functionsWith(choice)).filter(({ brake }) => brake).map(({ name }) => name);

t.test('a preset brakes what could change many clusters, and neither leases nor certificates', async (t) => {
  const braked = await brakedWith({ preset: 'acm' });
  for (const name of ['hub-accept', 'addon-enable', 'addon-label']) t.ok(braked.includes(name), name);
  for (const name of ['cluster-lease', 'csr-approve']) t.notOk(braked.includes(name), name);
});

t.test('the settings have the last word', async (t) => {
  const config = (rollout) => scratchFile(t, 'hubfn.yaml', { runtime: { rollout } });
  t.strictSame(await brakedWith({}), []);
  t.strictSame(await brakedWith({ preset: 'acm', config: config({ enabled: false }) }), []);
  const only = ['hub-accept', 'addon-label'];
  t.strictSame(await brakedWith({ only, config: config({ enabled: true, except: ['hub-accept'] }) }), ['addon-label']);
});

t.test('a brake may patch only its own record, and brings no right to works', async (t) => {
  const fn = (await functionsWith({ preset: 'acm', namespace: 'ops' })).find(({ name }) => name === 'addon-enable');
  const rights = permissionsOf(fn).map(({ namespace, rule }) => ({ namespace, ...rule }));
  const on = (resource) => rights.filter(({ resources }) => resources.includes(resource));
  t.strictSame(on('manifestworks'), []);
  t.strictSame(
    on('configmaps')
      .filter(({ verbs }) => verbs.includes('patch'))
      .map(({ namespace, resourceNames }) => [namespace, resourceNames]),
    [['ops', ['hubfn-rollout-addon-enable']]],
  );
});
