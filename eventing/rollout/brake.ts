import { type Brake, BRAKE_KEY, UNWEIGHED } from '../api/brake.js';
import type { Context } from '../api/context.js';
import type { HubFunction } from '../api/function.js';
import { type Change, type Message, type Plan, requeueAt, type Step, stepsOf, warn } from '../api/plan.js';
import { ConfigMap } from '../kube/kinds.js';
import { groupOf, refTo } from '../kube/objects.js';
import { secondsAfter } from '../kube/time.js';
import type { Reader } from '../kube/types.js';
import { advance } from './advance.js';
import { holdable, without } from './changes.js';
import { clusterOf, type Fleet } from './fleet.js';
import { heldBy } from './gate.js';
import { digestOf, leavesOf } from './leaves.js';
import type { Policy } from './policy.js';
import {
  isOpen,
  type OpenRecord,
  recordIn,
  recordName,
  REQUEST_ANNOTATION,
  type RolloutRecord,
  writeMove,
} from './record.js';
import { OWN_PARTS, readShared, type Revision, revisionOf, type SharedInput, sharedInputsOf } from './revision.js';
import type { Steering } from './steering.js';
import { weigh } from './weigh.js';

export interface BrakeOptions {
  readonly policy: Policy;
  readonly fleet: Fleet;
  /** Where the records are kept. */
  readonly namespace: string;
  readonly version: string;
  /** The function's section of the settings. */
  readonly settings: unknown;
  /** Unknown in a preview, which takes the recorded one for its own. */
  readonly build?: string;
}

type PlanContext = Omit<Context, 'settings'>;

/** The function, with its fleet-wide changes sent out in waves. Its declaration gains what that takes. */
export function withBrake(fn: HubFunction, options: BrakeOptions): HubFunction {
  const scope = recordName(options.namespace, fn.name);
  const record = { kind: ConfigMap, scope };
  const reads = options.fleet.reads.map((kind) => ({
    apiGroups: [groupOf(kind)],
    resources: [kind.plural],
    verbs: ['get', 'list'],
  }));
  return {
    ...fn,
    brake: new FunctionBrake(fn, options),
    // So that a person's approval takes effect at once.
    watches: [
      ...fn.watches,
      {
        ...record,
        verbs: ['update'],
        fields: [`metadata.annotations[${REQUEST_ANNOTATION}]`],
        swept: false,
        keysOf: () => 'all',
      },
    ],
    access: [...fn.access, { ...record, verbs: ['get', 'create', 'patch'], optional: false, metadataOnly: false }],
    grants: [...fn.grants, ...reads],
    subject: (key) => (key === BRAKE_KEY ? refTo(ConfigMap, scope) : fn.subject(key)),
  };
}

const MOST_PLANS = 3;

class FunctionBrake implements Brake {
  readonly #fn: HubFunction;
  readonly #options: BrakeOptions;
  readonly #shared: readonly SharedInput[];
  readonly #settings: string;
  /** The shared inputs' versions when they were last read. */
  #versions = '';
  /** A revision that is known to hold nothing back. */
  #harmless?: string;

  constructor(fn: HubFunction, options: BrakeOptions) {
    [this.#fn, this.#options, this.#shared] = [fn, options, sharedInputsOf(fn)];
    this.#settings = digestOf(JSON.stringify(leavesOf(options.settings)));
  }

  inBuild(build: string): Brake {
    return new FunctionBrake(this.#fn, { ...this.#options, build });
  }

  plan(key: string, context: PlanContext, hub: Reader): Promise<Plan> {
    return key === BRAKE_KEY ? this.#steer(this.#steering(hub, context)) : this.#gate(key, context, hub);
  }

  async rehearsal(hub: Reader, now: Date): Promise<(edited: boolean) => Promise<Message[]>> {
    const before = await this.#read(hub);
    return async (edited) => {
      const { live, record, revision } = await this.#read(hub);
      // By the time that edits are made there will be a record, and edits that leave the revision alone are never held.
      if (edited && !live && revision.digest === before.revision.digest) return [];
      const earlier = { ...record, settled: record.settled ?? before.revision.parts };
      const next = knows(record, revision)
        ? record
        : (await weigh(earlier, revision, this.#steering(hub, { now }))).record;
      if (!next.status || (!isOpen(next) && !isOpen(record))) return [];
      const { id, cause, message } = next.status;
      return [warn(isOpen(next) && id === record.status?.id ? `the rollout of ${cause} is open: ${message}` : message)];
    };
  }

  async #steer(steering: Steering): Promise<Plan> {
    const { live, record, revision, versions } = await this.#read(steering.hub);
    const known = knows(record, revision) || (!live && this.#harmless === revision.digest);
    const move = !known
      ? await weigh(record, revision, steering)
      : isOpen(record)
        ? await advance(record, revision, steering)
        : { record: { ...record, settled: revision.parts, request: undefined } };
    if (!move || !('record' in move)) return [move];

    // What was found holds only if the inputs stood still meanwhile.
    if (!known && (await readShared(steering.hub, this.#shared)).versions !== versions) {
      return [requeueAt(secondsAfter(steering.now, 1))];
    }
    this.#harmless = isOpen(move.record) ? undefined : revision.digest;
    return [writeMove(live, this.#options.namespace, this.#fn.name, move)];
  }

  async #gate(key: string, context: PlanContext, hub: Reader): Promise<Plan> {
    for (let plans = 1; ; plans++) {
      const before = this.#versions;
      const plan = await this.#fn.plan(key, context);
      // With no shared input, the revision is the process's own, and need be looked up only once.
      if (!Array.isArray(plan) || (this.#harmless && this.#shared.length === 0)) return plan;
      const steps = stepsOf(plan as Plan);
      const changes = holdable(steps);
      if (changes.length === 0) return steps;

      // A read that fails here must not fail the plan's urgent changes. The sweep that follows reports it.
      const found = await this.#read(hub).catch(() => undefined);
      // The plan is of this revision only if the inputs have not moved since before it read them.
      if (found && found.versions !== before && plans < MOST_PLANS) continue;
      if (found?.versions === before) {
        const { live, record, revision } = found;
        if (isOpen(record) && knows(record, revision)) return this.#hold(key, steps, changes, record, context, hub);
        if (live ? isSettledAt(record, revision) : this.#harmless === revision.digest) {
          this.#harmless = revision.digest;
          return steps;
        }
      }
      // A snapshot only says which keys to run, so it leaves the question to the run.
      return context.screening ? steps : [without(steps, changes), UNWEIGHED];
    }
  }

  async #hold(key: string, steps: Step[], changes: Change[], record: OpenRecord, context: PlanContext, hub: Reader) {
    const cluster = clusterOf(key);
    const hold = heldBy(record, cluster, changes);
    if (!hold || !(context.screening || (await this.#options.fleet.isMember(hub, cluster)))) return steps;
    return [without(steps, hold.held), hold.wait];
  }

  async #read(hub: Reader) {
    const { namespace, version, build } = this.#options;
    const [live, { parts, versions }] = await Promise.all([
      hub.get(ConfigMap, recordName(namespace, this.#fn.name)),
      readShared(hub, this.#shared),
    ]);
    this.#versions = versions;
    const record = recordIn(live);
    const revision = revisionOf({
      ...parts,
      [OWN_PARTS.version]: version,
      [OWN_PARTS.build]: build ?? record.settled?.[OWN_PARTS.build] ?? '',
      [OWN_PARTS.settings]: this.#settings,
    });
    return { live, record, revision, versions };
  }

  #steering(hub: Reader, { now, connect }: Pick<PlanContext, 'now' | 'connect'>): Steering {
    const { policy, fleet } = this.#options;
    return { fn: this.#fn, policy, fleet, hub, now, connect };
  }
}

function isSettledAt({ settled }: RolloutRecord, { digest }: Revision): boolean {
  return settled !== undefined && revisionOf(settled).digest === digest;
}

function knows(record: RolloutRecord, revision: Revision): boolean {
  return isOpen(record) ? record.progress.revision === revision.digest : isSettledAt(record, revision);
}
