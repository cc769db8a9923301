// What a preview says is what would happen: random pull requests are previewed, and then applied for real.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { KubeConfig } from '@kubernetes/client-node';
import t from 'tap';
import { isDeleting } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Namespace, RoleBinding } from 'hubfn/kinds';
import { reconcile } from '../../eventing/controller/reconcile.js';
import { objectPath } from '../../eventing/kube/client/paths.js';
import { describe, sameKind } from '../../eventing/kube/objects.js';
import { editsBetween } from '../../eventing/replay/preview/edits.js';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../functions/_ocm/cluster.js';
import { AGENTS, RELEASING_AGENT } from '../../functions/_ocm/models/agent.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../functions/_ocm/models/sample-hub.js';
import { ManifestWork } from '../../functions/_ocm/work.js';
import { findBinaries } from '../../infra/local/binaries.js';
import { DEFAULT_NAMES, setupOf } from '../support/catalogue.js';
import { CLI, eventually, start } from '../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../support/real.js';
import { EDITS, forecastOf, manifestsOf, randomChange, randomSite, seeded } from '../support/repository.js';

const SEED = process.env.SEED ?? '10';
const ROUNDS = Number(process.env.ROUNDS ?? 3);

const KINDS = [
  ManagedCluster,
  KlusterletAddonConfig,
  ManagedClusterAddOn,
  ManifestWork,
  Namespace,
  RoleBinding,
  ClusterRole,
  ClusterRoleBinding,
];
const INCIDENTAL =
  /^(uid|resourceVersion|generation|observedGeneration|managedFields|\w+Timestamp|lastTransitionTime|timeAdded|deletionGracePeriodSeconds)$/;

const controllerManager = join(dirname(findBinaries()?.apiServer ?? ''), 'kube-controller-manager');
const skip =
  NEEDS_HUB.skip || (!existsSync(controllerManager) && process.env.CI !== 'true' && `needs ${controllerManager}`);

/** All that is named after these clusters, less times, counters and order. */
async function stateOf(kube, names) {
  const plain = (field, value) => {
    if (INCIDENTAL.test(field) || field === 'kubernetes.io/metadata.name') return undefined;
    if (isDeepStrictEqual(value, {})) return undefined;
    if (!['conditions', 'finalizers'].includes(field)) return value;
    // No agent renews a lease on the real server, and that is how its clock is judged.
    const items = value.filter(({ type }) => type !== 'ManagedClusterConditionClockSynced');
    return items.toSorted((a, b) => (a.type ?? a).localeCompare(b.type ?? b));
  };
  const objects = (await Promise.all(KINDS.map((kind) => kube.list(kind)))).flat();
  return Object.fromEntries(
    objects
      .filter((object) => names.some((name) => describe(object).includes(name)))
      .map((object) => {
        const { apiVersion, kind, ...body } = sameKind(object, Namespace) ? { metadata: object.metadata } : object;
        return [describe(object), { deleting: isDeleting(object), ...JSON.parse(JSON.stringify(body, plain)) }];
      }),
  );
}

/** Applies on the server's side and prunes, as Flux does. */
async function sync({ kube, kubeconfig }, base, head) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  for (const { type, ref, object } of editsBetween(base, head)) {
    const kind = KINDS.find((known) => sameKind(known, ref));
    if (type === 'delete') {
      await kube.delete(kind, ref);
      continue;
    }
    if (ref.namespace) await eventually('its namespace', () => kube.get(Namespace, { name: ref.namespace }));
    const options = { method: 'PATCH', headers: { 'content-type': 'application/apply-patch+yaml' } };
    await config.applyToHTTPSOptions(options);
    const url = `${config.getCurrentCluster().server}${objectPath(kind, ref)}?fieldManager=our-pipeline&force=true`;
    const [response] = await once(request(url, options).end(JSON.stringify(object)), 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(answer);
  }
}

t.test(`seed ${SEED}`, { skip }, async (t) => {
  const { functions } = setupOf(DEFAULT_NAMES);
  const hub = await realHub(t, kindsOf(...functions));
  const { kube, kubeconfig } = hub;
  await hub.add(SAMPLE_IMAGE_MANIFEST);
  start(t, CLI, ['dev', '--kubeconfig', kubeconfig]);
  const flags = [
    '--kubeconfig',
    kubeconfig,
    '--controllers=garbagecollector,namespace',
    '--secure-port=0',
    '--leader-elect=false',
  ];
  const collector = spawn(controllerManager, flags, { stdio: 'ignore' });
  t.teardown(() => collector.kill('SIGKILL'));

  const now = () => new Date();
  const live = (base, head) => forecastOf(base, head, { live: kube, now: now() });
  /** Plays the agents until `done`, and says whether it came to that. */
  const withAgents = (agent, done) =>
    eventually('the hub', async () => {
      await sleep(500);
      const runs = (await kube.list(ManagedCluster)).map((cluster) =>
        reconcile(isDeleting(cluster) ? AGENTS.fn : agent, cluster.metadata.name, { kube, now }),
      );
      return (await Promise.all(runs)).every(({ writes }) => writes.length === 0) && done();
    }).catch(() => false);
  const atRest = async () => (await live([], [])).summary.changes.pending.length === 0;

  const random = seeded(SEED);
  let sites = new Map(Array.from({ length: 7 }, (_, i) => [`site-${i}a`, randomSite(random)]));
  await sync(hub, [], manifestsOf(sites));
  t.ok(await withAgents(AGENTS.fn, atRest), 'the fleet comes up');

  const [names, denied, tried] = [new Set(sites.keys()), new Set(), new Set()];
  for (let round = 1; round <= ROUNDS; round++) {
    const { next, story } = randomChange(sites, random, { count: 4, fresh: `site-${round}b` });
    const [base, head] = [sites, next].map(manifestsOf);
    const title = story.map(({ name, edit }) => `${name}: ${edit}`).join('; ');
    for (const name of next.keys()) names.add(name);
    for (const { edit } of story) tried.add(edit);
    // Files cannot tell a cluster that was denied from one that was never accepted.
    const edited = editsBetween(base, head).flatMap(({ ref: { name } }) => (denied.has(name) ? [] : name));

    const [before, foretold, offline] = [
      await stateOf(kube, [...names]),
      await stateOf((await live(base, head)).kube, [...names]),
      await stateOf((await forecastOf(base, head, { now: now() })).kube, edited),
    ];
    t.strictNotSame(foretold, before, 'the change does something');
    await sync(hub, base, head);

    await withAgents(RELEASING_AGENT, async () => isDeepStrictEqual(await stateOf(kube, [...names]), foretold));
    t.strictSame(await stateOf(kube, [...names]), foretold, `on the hub. ${title}`);
    await withAgents(AGENTS.fn, async () => isDeepStrictEqual(await stateOf(kube, edited), offline) && atRest());
    t.strictSame(await stateOf(kube, edited), offline, `offline. ${title}`);
    if (!t.passing()) return;

    sites = next;
    for (const [name, { accepted }] of sites) if (!accepted) denied.add(name);
  }
  if (!process.env.SEED) t.strictSame([...tried].sort(), [...Object.keys(EDITS), 'add'].sort(), 'each edit was tried');
});
