import { formatKey, type Key } from '../api/key.js';
import type { Message } from '../api/plan.js';
import { Outside, type SentEvent } from '../controller/outside.js';
import type { Fields } from '../kube/fields.js';
import { MemoryHub } from '../kube/memory/memory-hub.js';
import { describe } from '../kube/objects.js';
import { secondsAfter } from '../kube/time.js';
import type { Kind, KubeObject, ObjectName, Patch } from '../kube/types.js';
import { Intake, loadState } from '../replay/engine/intake.js';
import { idOf, lastRunsOf, Loop, madeIn, type RunResult, WHOLE_SWEEP } from '../replay/engine/loop.js';
import { refuseUnknown } from '../support/options.js';
import { type Functions, HUB_OPTIONS, type HubOptions, loadFixture, type Manifests, objectsIn } from './fixture.js';
import { type HubView, viewOf } from './view.js';
import { TestWire } from './wire.js';

/** What the functions did until all was quiet. */
export interface Outcome {
  /** Such as `patch Namespace east`, in order. */
  readonly writes: string[];
  readonly events: SentEvent[];
  /** What each key that ran said last. */
  readonly waits: string[];
  readonly warnings: string[];
}

/** What someone else can do to a hub. */
export interface HubActions<Result> {
  /** As `kubectl apply`, but with the status too. */
  apply(manifests: Manifests): Promise<Result>;
  /** A JSON merge patch, which may reach into the status. `null` removes a field. */
  patch<T extends KubeObject>(kind: Kind<T>, name: ObjectName, patch: Patch<NoInfer<T>>): Promise<Result>;
  /** As `kubectl delete`: finalizers hold the object until they are removed. */
  delete(kind: Kind, name: ObjectName): Promise<Result>;
  /** Moves the clock on, stopping wherever a plan has asked to run again, and then sweeps. */
  advance(seconds: number): Promise<Result>;
}

/** Each method runs what it wakes, and what that wakes, until all is quiet. It throws if a function fails. */
export interface TestHub extends HubView, HubActions<Outcome> {
  /** Runs one key, such as `east` or `{ namespace, name }`, of each function. */
  run(key: string | Key): Promise<Outcome>;
  /** Runs every key that needs it. */
  sweep(): Promise<Outcome>;
}

/**
 * An API server in memory, with these functions on it and a clock that stands still.
 * It has no schemas, defaults or webhooks, and collects no garbage. Access is checked against each declaration.
 */
export async function testHub(definitions: Functions, options: HubOptions = {}): Promise<TestHub> {
  refuseUnknown(options, HUB_OPTIONS, 'testHub');
  const { functions, kinds, state, answers, now: start } = await loadFixture(definitions, options);
  let time = start;
  const now = () => time;
  const [hub, wire] = [new MemoryHub([], { now, implyNamespaces: true }), new TestWire(answers)];
  const [intake, loop] = [new Intake(hub), new Loop({ kube: hub, now, functions, outside: new Outside(wire) })];
  const lastRuns = new Map<string, RunResult>();
  loadState(hub, state);
  hub.onChange((change) => loop.raise(change));

  async function after(cause: (settle: () => Promise<void>) => unknown): Promise<Outcome> {
    const [runs, sent]: [RunResult[], number] = [[], wire.events.length];
    async function settle() {
      for (const run of await loop.settle()) {
        runs.push(run);
        lastRuns.set(idOf(run), run);
      }
      throwIfFailed(runs);
    }
    await cause(settle);
    await settle();
    return { ...outcomeOf(runs), events: wire.events.slice(sent) };
  }
  const wake = (key: string) => functions.forEach((fn) => loop.add(fn, key));

  async function advance(seconds: number, settle: () => Promise<void>) {
    const end = secondsAfter(time, checkedSeconds(seconds));
    for (;;) {
      const next = firstRequeue(lastRuns.values());
      if (!next || next.requeueAt > end) break;
      time = next.requeueAt;
      loop.add(next.fn, next.key);
      await settle();
    }
    time = end;
    wake(WHOLE_SWEEP);
  }

  return Object.assign(viewOf(hub, wire, now), {
    run: (key) => after(() => wake(typeof key === 'string' ? key : formatKey(key))),
    sweep: () => after(() => wake(WHOLE_SWEEP)),
    apply: (manifests) => after(() => objectsIn(manifests, kinds).map((object) => intake.apply(object))),
    patch: (kind, name, patch) => after(() => patchWhole(hub, kind, name, patch as Fields)),
    delete: (kind, name) => after(() => hub.delete(kind, name)),
    advance: (seconds) => after((settle) => advance(seconds, settle)),
  } satisfies Omit<TestHub, keyof HubView>);
}

export function patchWhole(hub: MemoryHub, kind: Kind, name: ObjectName, patch: Fields): Promise<unknown> {
  return hub.patch({ ...kind, hasStatus: false }, name, patch);
}

export function checkedSeconds(seconds: number): number {
  if (Number.isFinite(seconds) && seconds >= 0) return seconds;
  throw new Error('advance takes a number of seconds, such as 600. The clock does not go back.');
}

function firstRequeue(runs: Iterable<RunResult>) {
  const requeues = [...runs].flatMap(({ fn, key, requeueAt }) => (requeueAt ? { fn, key, requeueAt } : []));
  return requeues.sort((a, b) => a.requeueAt.getTime() - b.requeueAt.getTime())[0];
}

function throwIfFailed(runs: readonly RunResult[]): void {
  for (const { fn, key, errors } of runs) {
    const [cause] = errors;
    if (cause) throw new Error(`${fn.name} failed on ${key || 'its sweep'}: ${cause.message}`, { cause });
  }
}

function outcomeOf(runs: readonly RunResult[]): Omit<Outcome, 'events'> {
  const messages = lastRunsOf(runs).flatMap((run) => run.messages);
  const said = (wanted: Message['type']) =>
    messages.filter(({ type }) => type === wanted).map(({ message }) => message);
  const writes = runs.flatMap(madeIn).map(({ change }) => `${change.type} ${describe(change.object)}`);
  return { writes, waits: said('wait'), warnings: said('warning') };
}
