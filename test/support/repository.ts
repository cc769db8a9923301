import { hash } from 'node:crypto';
import { Namespace } from 'hubfn/kinds';
import { MemoryHub } from '../../eventing/kube/memory/memory-hub.js';
import { ADDON_SWITCHES, KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { forecast } from '../../infra/cli/plan/forecast.js';
import { DEFAULT_NAMES, setupOf } from './catalogue.js';
import { addonConfig, cluster, NOW } from './fixtures.js';

/** A forecast of going from `base` to `head`. It is offline unless `live` or `state` is given. */
export function forecastOf(base, head, { state = undefined, ...question } = {}) {
  const { now = NOW, live } = question;
  return forecast({
    functions: setupOf(DEFAULT_NAMES).functions,
    hub: new MemoryHub(state ?? [], { now: () => now, implyNamespaces: true }),
    offline: !live && !state,
    now,
    sides: { base, head },
    onProgress() {},
    ...question,
  });
}

/** The manifests of a repository, which is a map from each cluster's name to what its files say. */
export const manifestsOf = (sites) =>
  [...sites].flatMap(([name, { accepted, labels, switches, ownNamespace }]) =>
    JSON.parse(
      JSON.stringify([
        ...(ownNamespace ? [{ apiVersion: 'v1', kind: Namespace.kind, metadata: { name } }] : []),
        // A lease that outlasts any test.
        cluster(name, { metadata: { labels }, spec: { hubAcceptsClient: accepted, leaseDurationSeconds: 3600 } }),
        ...(switches ? [addonConfig(name, switches)] : []),
      ]),
    ).map(({ status, ...manifest }) => manifest),
  );

/** Choices that follow from the seed alone. */
export function seeded(seed) {
  let draws = 0;
  const next = () => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return { chance: (odds) => next() < odds, pick: (choices) => choices[Math.floor(next() * choices.length)] };
}

const someSwitches = (random) => ADDON_SWITCHES.filter(() => random.chance(0.4));
const someLabels = (random) => random.pick([undefined, { env: 'prod' }, { env: 'dev' }, { env: 'prod', gpu: 'true' }]);

export const randomSite = (random) => ({
  accepted: true,
  labels: someLabels(random),
  switches: someSwitches(random),
  ownNamespace: random.chance(0.5),
});

/** What pull requests do to a cluster's files. */
export const EDITS = {
  'delete its files': () => undefined,
  'drop hubAcceptsClient, or put it back': (site) => ({ ...site, accepted: site.accepted ? undefined : true }),
  'switch add-ons': (site, random) => ({ ...site, switches: someSwitches(random) }),
  [`delete its ${KlusterletAddonConfig.kind}`]: (site) => ({ ...site, switches: undefined }),
  relabel: (site, random) => ({ ...site, labels: someLabels(random) }),
};

/** A pull request that edits `count` clusters, and may add one called `fresh`. */
export function randomChange(sites, random, { count, fresh }) {
  const next = new Map(sites);
  const story = [];
  for (const name of new Set(Array.from({ length: count }, () => random.pick([...sites.keys()])))) {
    const edit = random.pick(Object.keys(EDITS));
    const site = EDITS[edit](sites.get(name), random);
    if (site) next.set(name, site);
    else next.delete(name);
    story.push({ name, edit });
  }
  if (random.chance(0.6)) {
    next.set(fresh, randomSite(random));
    story.push({ name: fresh, edit: 'add' });
  }
  return { next, story };
}
