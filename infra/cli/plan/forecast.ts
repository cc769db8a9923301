import type { Access } from '../../../eventing/api/declaration.js';
import type { HubFunction } from '../../../eventing/api/function.js';
import { Namespace } from '../../../eventing/kube/kinds.js';
import type { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { describe, sameKind } from '../../../eventing/kube/objects.js';
import type { Reader } from '../../../eventing/kube/types.js';
import type { Input } from '../../../eventing/replay/input/types.js';
import { editsBetween, editsIn } from '../../../eventing/replay/preview/edits.js';
import { type Said, summarise, type Summary } from '../../../eventing/replay/preview/groups.js';
import { Mirror } from '../../../eventing/replay/preview/mirror.js';
import { type OfflinePreview, previewOffline } from '../../../eventing/replay/preview/offline.js';
import { type Preview, preview, readEdited } from '../../../eventing/replay/preview/preview.js';
import type { OnProgress } from '../../../eventing/replay/preview/world.js';
import { someOf } from '../../../eventing/support/text.js';
import { AGENTS, RELEASING_AGENT } from '../../../functions/_ocm/models/agent.js';
import { impactsOf } from '../../../functions/_ocm/models/impacts.js';
import { DEPENDENT_KINDS } from '../../../functions/_ocm/models/placement/dependents.js';
import { FLEET_KINDS } from '../../../functions/_ocm/models/placement/fleet.js';
import { type PlacementPreview, previewPlacements } from '../../../functions/_ocm/models/placement/preview.js';
import { givensBeside } from '../../../functions/_ocm/models/sample-hub.js';
import { listableUnsettled } from '../../../functions/_ocm/models/unsettled.js';
import type { Sides } from './sides.js';

export interface Question {
  readonly functions: readonly HubFunction[];
  /** Holds `--state`, if that is given. */
  readonly hub: MemoryHub;
  readonly live?: Reader;
  readonly offline?: boolean;
  readonly now: Date;
  readonly key?: string;
  /** The proposal is two sides, or inputs to lay over the hub, or there is none. */
  readonly sides?: Sides;
  readonly overlay?: readonly Input[];
  readonly onProgress: OnProgress;
}

export interface Forecast {
  readonly summary: Summary;
  readonly placements: PlacementPreview;
  /** The hub as it would end up. */
  readonly kube: Reader;
}

type Played = Preview & Partial<OfflinePreview> & { readonly kube: Reader; readonly remarks?: readonly Said[] };

/** Puts together what the functions would do and what OCM would make of that. */
export async function forecast(question: Question): Promise<Forecast> {
  const { functions, now, key, sides, overlay = [] } = question;
  const played = await (question.offline && sides ? onFiles(question, sides) : onHub(question));
  const { kube, outcome, settleRest, remarks = [] } = played;

  const files = sides
    ? [...sides.base, ...sides.head]
    : editsIn(overlay).flatMap((e) => ('object' in e ? e.object : []));
  const placements = await previewPlacements({ kube, outcome, now, files, functions, settleRest });
  const summary = summarise(played, {
    notes: key !== undefined,
    hasBase: sides !== undefined,
    impacts: impactsOf(outcome, placements.moves),
    remarks: [...remarks, ...placements.warnings.map((message) => warning('placement', message))],
  });
  return { summary, placements, kube };
}

async function onFiles({ functions, hub, now, onProgress }: Question, { base, head }: Sides): Promise<Played> {
  for (const given of givensBeside([...hub.objects(), ...base])) hub.load(given);
  const edits = editsBetween(base, head);
  const listable = listableUnsettled(
    functions.map(({ name }) => name),
    [...hub.objects(), ...base, ...head],
  );
  const options = { functions, hub, actor: AGENTS, now, base, edits, listableUnsettled: listable, onProgress };
  return { kube: hub, ...(await previewOffline(options)) };
}

async function onHub({ functions, hub, live, now, key, sides, overlay, onProgress }: Question): Promise<Played> {
  // These are fetched only when they are needed, so a plan works without the right to read them.
  const onDemand = [...FLEET_KINDS, ...DEPENDENT_KINDS].map((kind): Access => ({
    kind,
    verbs: [],
    scope: {},
    optional: true,
    metadataOnly: false,
  }));
  const access = functions.flatMap((fn) => fn.access);
  const kinds = [...access.map(({ kind }) => kind), ...FLEET_KINDS, ...(sides ? [Namespace] : [])];
  const edits = sides
    ? editsBetween(sides.base, sides.head)
    : overlay && editsIn(overlay).filter(({ ref }) => kinds.some((kind) => sameKind(kind, ref)));

  const mirror =
    live &&
    new Mirror(
      hub,
      live,
      [...access, ...onDemand],
      edits?.map(({ ref }) => ref),
    );
  if (mirror && key === undefined) await mirror.preload(onProgress);
  if (!mirror && sides) await supplement(hub, sides);

  const world = { functions, hub, kube: mirror ?? hub, now, key, actors: sides && [RELEASING_AGENT] };
  const unread = (await readEdited(world, edits ?? [], kinds)).map(describe);
  const remarks =
    unread.length > 0 ? [warning('plan', `${someOf(unread)} cannot be read, so the files alone are compared`)] : [];
  return { kube: world.kube, remarks, ...(await preview(world, edits)) };
}

/** A dump is often taken for the functions alone. What it has no word of is taken from the old side. */
async function supplement(hub: MemoryHub, { base }: Sides): Promise<void> {
  for (const kind of FLEET_KINDS) {
    if ((await hub.list(kind)).length > 0) continue;
    for (const object of base) if (sameKind(object, kind)) hub.load(object);
  }
}

function warning(by: string, message: string): Said {
  return { by, key: '', type: 'warning', message };
}
