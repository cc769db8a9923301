import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { HTTP } from 'cloudevents';
import t from 'tap';
import { defineFunction, objectOf, setLabels } from 'hubfn';
import { ConfigMap, Namespace, Secret } from 'hubfn/kinds';
import { Outside } from '../../../eventing/controller/outside.js';
import { reconcile } from '../../../eventing/controller/reconcile.js';
import { liveWire } from '../../../eventing/http/wire.js';
import { LiveClient } from '../../../eventing/kube/client/live-client.js';
import notify from '../../../functions/notify/index.js';
import { permissionsOf } from '../../../infra/manifests/rbac.js';
import { bundleOf, start } from '../../support/processes.js';
import { addAccount, kindsOf, NEEDS_HUB, realHub, sender } from '../../support/real.js';
import { listen } from '../../support/stub-server.js';
import { inState, LEDGER } from './fixtures.js';

t.test('the world outside, from a real API server', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(notify.configure()));
  const accountOf = (fn) => addAccount(hub, { namespace: 'hubfn', name: fn.name }, permissionsOf(fn));

  await t.test('an event outlives a failing sink and a kill, and keeps its id', async (t) => {
    const events = [];
    let status = 503;
    const sink = createServer(async (request, response) => {
      events.push(HTTP.toEvent({ headers: request.headers, body: await text(request) }));
      response.writeHead(status).end();
    });
    const env = { K_SINK: `http://127.0.0.1:${await listen(t, sink)}`, K_CE_OVERRIDES: '{"extensions":{"hub":"one"}}' };
    const args = ['--port', '0', '--kubeconfig', await accountOf(notify.configure())];
    async function serve() {
      const program = start(t, bundleOf('notify'), args, { env });
      return { ...program, ...sender((await program.logged(/^listening/)).url) };
    }

    const first = await serve();
    await first.tick();
    await hub.add(inState('east', 'available'));
    await first.tick();
    await first.logged(/hubfn.cluster.accepted was not sent: the sink answered 503/);
    await first.stop('SIGKILL');

    status = 202;
    const second = await serve();
    await second.tick();
    const { data } = await hub.kube.get(ConfigMap, LEDGER);
    t.equal(data._sent, data._filledAt);
    const sent = events.length;
    await second.tick();
    t.strictSame([events.length, new Set(events.map(({ id }) => id)).size], [sent, 1]);
    t.has(events.at(-1), { type: 'hubfn.cluster.accepted', source: 'hubfn/notify', subject: 'east', hub: 'one' });
    t.equal(events.at(-1).data.cluster, 'east');
  });

  await t.test("a function's account can read its credential, and its plan cannot", async (t) => {
    const credential = { namespace: 'hubfn', name: 'inventory', key: 'token' };
    await hub.add(objectOf(Secret, { namespace: 'hubfn', name: 'inventory' }, { data: { token: btoa('hunter2') } }));
    const host = createServer(({ headers }, response) =>
      response.end(headers.authorization === 'Bearer hunter2' ? 'web' : ''),
    );
    const url = `http://127.0.0.1:${await listen(t, host)}`;
    const fn = defineFunction({
      name: 'owner',
      summary: 'Asks who owns a namespace',
      for: Namespace,
      access: [{ kind: Namespace, verbs: ['patch'] }],
      hosts: [{ url, credential }],
      async plan({ name }, { kube, http }) {
        if (name === 'nosy') await kube.get(Secret, credential);
        return [setLabels(await kube.get(Namespace, { name }), { owner: (await http.fetch(url)).text }, 'it says so')];
      },
    }).configure();
    const kube = await LiveClient.connect({ kubeconfig: await accountOf(fn) });
    t.teardown(() => kube.close());

    const run = (key) => reconcile(fn, key, { kube, now: () => new Date(), outside: new Outside(liveWire(kube)) });
    t.strictSame((await run('hubfn')).errors, []);
    t.equal((await hub.kube.get(Namespace, { name: 'hubfn' })).metadata.labels.owner, 'web');
    t.match((await run('nosy')).errors, [{ message: /may not get Secret/ }]);
  });
});
