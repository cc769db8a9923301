import * as z from 'zod';
import {
  andThen,
  type Context,
  create,
  defineFunction,
  emit,
  objectOf,
  patch,
  type Plan,
  secondsBetween,
  timestamp,
  waitFor,
} from 'hubfn';
import { ConfigMap, isDnsLabel } from 'hubfn/kinds';
import { ManagedCluster } from '../_ocm/cluster.js';
import { comesInWaves, entriesAfter, HAPPENINGS, isGathering, newsOf, noticesOf } from './clusters.js';
import { FILLED_AT, LEDGER, OUTBOX, SENT, unsentIn } from './ledger.js';
import { ROLLOUT_STOPPED, ROLLOUTS, stopsIn } from './rollouts.js';

const settings = z.strictObject({
  namespace: z
    .string()
    .refine(isDnsLabel, 'Not the name of a namespace.')
    .default('hubfn')
    .describe("Where its ledger and the rollouts are. By default hubfn's own namespace."),
  gatherSeconds: z
    .int()
    .min(0)
    .max(3600)
    .default(60)
    .describe('Losses and returns are told once no more have come for this long.'),
  fleetSize: z
    .int()
    .min(2)
    .max(100)
    .default(10)
    .describe('When the same befalls this many clusters at once, one event tells of all.'),
});
type NotifyContext = Context<z.infer<typeof settings>>;

/** A run compares once. On a busy hub each pass would find more news, and the run would never end. */
const REST_SECONDS = 10;

export default defineFunction({
  name: 'notify',
  summary: 'Sends CloudEvents when clusters are accepted, denied, lost, back or detached, and when a rollout stops',
  settings,
  // It watches nothing. An outage shows only in the whole fleet, which no single event is worth a list of.
  tickSeconds: 30,
  keys: ({ namespace }) => [{ namespace, name: LEDGER }],
  access: ({ namespace }) => [
    { kind: ManagedCluster, verbs: ['list'] },
    { kind: ConfigMap, namespace, name: LEDGER, verbs: ['get', 'create', 'patch'] },
    { kind: ConfigMap, namespace, selector: ROLLOUTS, verbs: ['list'] },
  ],
  emits: [...HAPPENINGS.flatMap((what) => [`hubfn.cluster.${what}`, `hubfn.fleet.${what}`]), ROLLOUT_STOPPED],
  subject: (key) => ({ ...key, kind: ConfigMap }),

  // Events are written down before they are sent. So a repeat is the same event, whatever the fleet has done since.
  async plan(key, context) {
    const ledger = await context.kube.get(ConfigMap, key);
    if (!ledger) return begin(context);
    const [unsent, occurrence] = [unsentIn(ledger), ledger.data?.[FILLED_AT]];
    if (unsent.length > 0) {
      return [
        unsent.map((notice) => emit(ledger, { ...notice, occurrence }, 'it is in the outbox')),
        andThen,
        patch(ledger, { data: { [SENT]: occurrence ?? null } }, 'its outbox has been sent'),
      ];
    }
    const isResting = occurrence && Math.abs(secondsBetween(occurrence, context.now)) < REST_SECONDS;
    return isResting ? [] : compare(ledger, context);
  },
});

/** What happened before it was installed is no news. */
async function begin({ kube, settings: { namespace } }: NotifyContext): Promise<Plan> {
  const clusters = await kube.list(ManagedCluster);
  // A cluster must have been accepted before it can be lost.
  const decided = entriesAfter(newsOf(clusters, {})) as Record<string, string>;
  const data = { ...decided, ...entriesAfter(newsOf(clusters, decided)) };
  return [create(objectOf(ConfigMap, { namespace, name: LEDGER }, { data }), 'the fleet as it is now is no news')];
}

async function compare(ledger: ConfigMap, { kube, settings, now }: NotifyContext): Promise<Plan> {
  const [clusters, rollouts] = await Promise.all([kube.list(ManagedCluster), kube.list(ConfigMap)]);
  const [news, stops] = [newsOf(clusters, ledger.data ?? {}), stopsIn(rollouts, ledger.data ?? {})];
  const groups = HAPPENINGS.map((what) => ({ what, news: news.filter((item) => item.what === what) }));
  const gathering = groups.filter(({ what, news }) => comesInWaves(what) && isGathering(news, settings, now));
  const due = groups.filter((group) => !gathering.includes(group));

  const notices = [
    ...due.flatMap(({ what, news }) => noticesOf(what, news, clusters.length, settings)),
    ...stops.map(({ notice }) => notice),
  ];
  const data = {
    ...entriesAfter(due.flatMap(({ news }) => news)),
    ...Object.fromEntries(stops.map(({ entry }) => entry)),
    [OUTBOX]: JSON.stringify(notices),
    [FILLED_AT]: timestamp(now),
  };
  return [
    notices.length > 0 ? patch(ledger, { data }, 'there is news') : undefined,
    gathering.map(({ what }) => waitFor(`any more clusters that are ${what}, to tell of them together`)),
  ];
}
