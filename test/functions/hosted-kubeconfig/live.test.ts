import t from 'tap';
import { Secret } from 'hubfn/kinds';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';
import { HostedCluster } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import hostedKubeconfig from '../../../functions/hosted-kubeconfig/index.js';
import { SECRET_NAME, WAKE_ANNOTATION } from '../../../functions/hosted-kubeconfig/repair.js';
import { namespace } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { hosted, klusterlet, secret } from './fixtures.js';

t.test('hosted-kubeconfig on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(hostedKubeconfig.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, hostedKubeconfig, { coolDownSeconds: 3600 });
  const annotated = async () =>
    (await kube.list(HostedCluster)).filter((hc) => hc.metadata.annotations?.[WAKE_ANNOTATION]);
  const names = async () => (await annotated()).map(({ metadata }) => metadata.name);
  await hub.add(...['hc1', 'hc2'].flatMap((name) => [hosted(name), secret(`klusterlet-${name}`)]));

  await t.test('writes nothing while the secrets exist', async (t) => {
    t.strictSame([await fn.send('add', HostedCluster, hosted('hc1').metadata), await fn.tick()], [204, 204]);
    t.strictSame(await names(), []);
  });

  await t.test('one deletion makes one annotation, whatever events follow', async (t) => {
    const { metadata } = secret('klusterlet-hc1');
    await kube.delete(Secret, metadata);
    const events = () =>
      Promise.all([fn.send('delete', Secret, metadata), fn.send('update', HostedCluster, hosted('hc1').metadata)]);
    t.strictSame(await events(), [204, 204]);
    const first = await annotated();
    t.strictSame(await names(), ['hc1']);
    await Promise.all([events(), fn.tick()]);
    t.strictSame(await annotated(), first);
  });

  await t.test('a sweep finds a deletion whose event was lost', async (t) => {
    await kube.delete(Secret, secret('klusterlet-hc2').metadata);
    await fn.tick();
    t.strictSame(await names(), ['hc1', 'hc2']);
  });

  await t.test('a new hosted Klusterlet annotates its cluster', async (t) => {
    await hub.add(hosted('hc3'), namespace('klusterlet-hc3'), klusterlet('klusterlet-hc3', 'Hosted'));
    await fn.send('add', Klusterlet, { name: 'klusterlet-hc3' });
    t.strictSame(await names(), ['hc1', 'hc2', 'hc3']);
  });

  t.strictSame(fn.errors(), []);
  const allows = (verb, name) => hub.allows(fn.account, { verb, name, resource: 'secrets' });
  t.ok(await allows('get', SECRET_NAME));
  t.notOk(await allows('get', 'hc1-admin-kubeconfig'), 'may read no other secret');
  t.notOk(await allows('list', undefined), 'may not list all secrets');
  t.notOk(await allows('delete', SECRET_NAME));
});
