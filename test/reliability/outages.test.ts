import { writeFileSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import t from 'tap';
import { ClusterRole, ClusterRoleBinding, Namespace, RoleBinding } from 'hubfn/kinds';
import { CLUSTER_NAME_LABEL, FOR_A_CLUSTER, ManagedCluster } from '../../functions/_ocm/cluster.js';
import hubAccept from '../../functions/hub-accept/index.js';
import { cluster } from '../support/fixtures.js';
import { CLI, eventually, scratchFile, start } from '../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../support/real.js';
import { gate, names } from '../support/runtime.js';
import { kubeconfigFor, sendJson, statusOf } from '../support/stub-server.js';
import { acceptedIn, allAccepted, dev, LONG } from './live.js';
import { proxyTo } from './proxy.js';
import { Random } from '../../eventing/testing/simulation/random.js';

const FLEET = LONG ? 1000 : 200;
const IN_A_STORM = LONG ? 200 : 20;

// Lists then page through etcd, which forgets its history quickly enough for a token to expire within a test.
const flags = { 'etcd-compaction-interval': '3s', 'feature-gates': 'ListFromCacheSnapshot=false' };

t.test('hubfn dev, behind a proxy that plays faults', NEEDS_HUB, async (t) => {
  const { kube, server } = await realHub(t, kindsOf(hubAccept.configure()), { flags });
  const proxy = await proxyTo(t, server);
  t.afterEach(proxy.behave);

  const join = (names, parts) => Promise.all(names.map((name) => kube.create(ManagedCluster, cluster(name, parts))));
  function launch(t, { user = { token: server.tokens.subject }, runtime = {} } = {}) {
    const kubeconfig = scratchFile(t, 'kubeconfig', kubeconfigFor(proxy.url, user));
    return dev(t, kubeconfig, 'hub-accept', { settings: { runtime: { logLevel: 'debug', ...runtime } } });
  }
  const launchAndSweep = async (t, options) => {
    const program = await launch(t, options);
    await program.logged(/^swept/);
    return program;
  };

  /** All that was made for each cluster, with its name blanked, so that any two can be compared. */
  async function holdings() {
    const kinds = [Namespace, ClusterRole, ClusterRoleBinding, RoleBinding];
    const lists = await Promise.all(kinds.map((kind) => kube.list(kind, { selector: FOR_A_CLUSTER })));
    const byCluster = new Map();
    for (const { metadata, status, ...body } of [await kube.list(ManagedCluster), ...lists].flat()) {
      const { name, labels, finalizers, deletionTimestamp } = metadata;
      const owner = labels?.[CLUSTER_NAME_LABEL] ?? name;
      const text = JSON.stringify([name, labels, finalizers?.toSorted(), deletionTimestamp, body]);
      byCluster.set(owner, [...(byCluster.get(owner) ?? []), text.replaceAll(owner, '*')]);
    }
    return byCluster;
  }

  async function endsAsWithoutFaults(t, names) {
    await allAccepted(kube, names);
    const all = await holdings();
    const odd = names.filter((name) => String(all.get(name)) !== String(all.get('untroubled')));
    t.strictSame(odd, [], 'each has what an untroubled cluster has');
  }

  await t.test('no fault', async (t) => {
    await join(['untroubled']);
    const program = await launchAndSweep(t);
    t.equal((await holdings()).get('untroubled').length, 6);
    t.match(await program.stop(), { status: 0 });
  });

  await t.test('429, 500, resets, hangs and lost answers', async (t) => {
    const program = await launchAndSweep(t, { runtime: { requestTimeoutSeconds: 2 } });
    const faults = {
      429: ({ response }) => sendJson(response, 429, statusOf(429), { 'retry-after': '1' }),
      500: ({ response }) => sendJson(response, 500, statusOf(500)),
      reset: ({ response }) => response.socket.resetAndDestroy(),
      hang: () => {},
      'lost answer': async ({ ask, response }) => ((await ask()).destroy(), response.destroy()),
    };
    const [random, played] = [new Random(1), new Set()];
    proxy.meddle = (exchange) => {
      if (!random.chance(0.2)) return exchange.forward();
      const fault = random.pick([...Object.keys(faults), '500', 'reset', 'lost answer']);
      played.add(fault);
      return faults[fault](exchange);
    };
    proxy.cutWatches();
    await join(names(IN_A_STORM, 'storm-'));
    await endsAsWithoutFaults(t, names(IN_A_STORM, 'storm-'));
    t.equal(played.size, Object.keys(faults).length, 'every fault was played');
    t.match(await program.stop(), { status: 0 });
  });

  await t.test('a watch expires, with a change in the gap', async (t) => {
    const program = await launchAndSweep(t);
    const outage = gate();
    let expired = false;
    proxy.meddle = async ({ isWatch, url, forward }) => {
      if (isWatch && url.pathname.endsWith('/managedclusters') && !expired) {
        expired = true;
        await outage.wait();
        url.searchParams.set('resourceVersion', '1');
      }
      return forward();
    };
    await eventually('the watch to be opened again', () => expired || proxy.cutWatches());
    await join(['unseen']);
    outage.open();
    await program.logged(/^watch interrupted.*too old resource version/);
    await endsAsWithoutFaults(t, ['unseen']);
  });

  await t.test("a list's continue token expires", async (t) => {
    await join(['unlisted']);
    let expired = false;
    proxy.meddle = async ({ url, forward, ask, relay }) => {
      const query = url.searchParams;
      if (expired || !url.pathname.endsWith('/managedclusters')) return forward();
      if (query.has('limit')) query.set('limit', '1');
      if (!query.has('continue')) return forward();
      const answer = await eventually('etcd to compact', async () => {
        const answer = await ask();
        return answer.statusCode === 410 ? answer : finished(answer.resume());
      });
      expired = true;
      return relay(answer);
    };
    const program = await launchAndSweep(t, { runtime: { requestTimeoutSeconds: 120 } });
    t.strictSame([expired, program.said(/^(?!swept).*(continue|expired)/)], [true, []]);
    await endsAsWithoutFaults(t, ['unlisted']);
  });

  await t.test('the token is rotated', async (t) => {
    const tokenFile = scratchFile(t, 'token', server.tokens.subject);
    await launchAndSweep(t, { user: { tokenFile } });
    const statuses = new Set();
    proxy.meddle = async ({ headers, forward }) => {
      headers.authorization = headers.authorization.replace(server.tokens.subject, 'revoked');
      statuses.add(await forward());
    };
    await join(['locked-out']);
    await eventually('a 401', () => statuses.has(401));
    writeFileSync(tokenFile, server.tokens.admin);
    proxy.cutWatches();
    await join(['let-in']);
    await endsAsWithoutFaults(t, ['locked-out', 'let-in']);
  });

  await t.test('the API server is killed in the middle of the work, and comes back', async (t) => {
    await launchAndSweep(t);
    const outage = gate();
    proxy.meddle = async ({ method, url, forward }) => {
      if (method === 'POST' && url.pathname.endsWith('/rolebindings')) await outage.wait();
      return forward();
    };
    await Promise.all([join(names(20, 'before-')), outage.reached]);
    await server.pause();
    outage.open();
    await server.resume();
    await join(['afterwards']);
    await endsAsWithoutFaults(t, [...names(20, 'before-'), 'afterwards']);
  });

  await t.test(`kill -9 halfway through accepting ${FLEET} clusters`, async (t) => {
    const fleet = names(FLEET, 'fleet-');
    await join(fleet);
    await join(['pending'], { spec: { hubAcceptsClient: false } });
    const halfway = gate();
    let bindings = 0;
    proxy.meddle = ({ method, url, forward }) =>
      method === 'POST' && url.pathname.endsWith('/rolebindings') && ++bindings > FLEET ? halfway.wait() : forward();
    const first = await launch(t);
    await halfway.reached;
    await first.stop('SIGKILL');
    proxy.behave();

    const accepted = (await acceptedIn(kube)).filter((name) => fleet.includes(name));
    const before = await holdings();
    t.ok(accepted.length > 0 && accepted.length <= FLEET / 2, `${accepted.length} were accepted`);
    t.ok(
      fleet.some((name) => before.get(name).length > 1 && !accepted.includes(name)),
      'some were left half done',
    );

    await (await launchAndSweep(t)).stop();
    await endsAsWithoutFaults(t, fleet);
    t.equal((await holdings()).get('pending').length, 1, 'a pending cluster got nothing');
  });

  await t.test('after all that, a sweep makes only lists', async (t) => {
    const others = [];
    proxy.meddle = ({ method, url, isWatch, forward }) => {
      if (!isWatch && !url.searchParams.has('limit')) others.push(`${method} ${url.pathname}`);
      return forward();
    };
    await launchAndSweep(t);
    t.strictSame(others, []);
  });

  for (const [stage, plural] of [
    ['the list before a watch', 'managedclusters'],
    ["a sweep's list", 'clusterroles'],
  ]) {
    await t.test(`SIGTERM ends it while the API server hangs in ${stage}`, async (t) => {
      const hang = gate();
      const isPage = ({ pathname, searchParams }) => pathname.endsWith(plural) && Number(searchParams.get('limit')) > 1;
      proxy.meddle = ({ url, forward }) => (isPage(url) ? hang.wait() : forward());
      const kubeconfig = scratchFile(t, 'kubeconfig', kubeconfigFor(proxy.url, { token: server.tokens.subject }));
      const settings = scratchFile(t, 'settings.yaml', { runtime: { requestTimeoutSeconds: 3600 } });
      const program = start(t, CLI, ['dev', '--only', 'hub-accept', '--kubeconfig', kubeconfig, '--config', settings]);
      await hang.reached;
      t.match(await program.stop(), { status: 0 });
    });
  }
});
