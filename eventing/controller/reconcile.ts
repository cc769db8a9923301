import { asError, isTerminal } from '../support/errors.js';
import type { Context } from '../api/context.js';
import type { HubFunction } from '../api/function.js';
import { ApiError, isTransient, KindMissingError } from '../kube/errors.js';
import { wasReset } from '../kube/time.js';
import type { Connect, Kube, KubeObject, Reader } from '../kube/types.js';
import { type Change, type Message, waitFor } from '../api/plan.js';
import { applyStages, targetOf, verbOf, type Write } from './apply.js';
import { type Ask, Calls, describeRequest } from './calls.js';
import { checkEmits, type Emitted, Emitter } from './emitter.js';
import type { Outside } from './outside.js';
import type { Fights } from './fights.js';
import { checkedReader } from './access-check.js';
import { Rereader } from './rereader.js';
import { type Stages, toStages } from './stages.js';
import { unsettled } from './unsettled.js';

export interface Environment {
  readonly kube: Kube;
  readonly now: () => Date;
  readonly connect?: Connect;
  /** Without it, events and calls are only shown. */
  readonly outside?: Outside;
  /** Plans once and writes nothing. */
  readonly dryRun?: boolean;
  readonly survey?: unknown;
  readonly fights?: Fights;
}

/** What happened to one key. */
export interface Run {
  readonly key: string;
  readonly writes: readonly Write[];
  readonly emitted?: readonly Emitted[];
  /** From the last plan. */
  readonly messages: readonly Message[];
  readonly requeueAt?: Date;
  readonly errors: readonly Error[];
  /** The objects that it fetched by name or wrote. */
  readonly seen?: readonly KubeObject[];
}

/** `idle`: a kind that the function needs is not installed. `retry`: the fault may pass. `failed`: no retry will help. */
export type Verdict = 'done' | 'idle' | 'retry' | 'failed';

export function verdictOf(errors: readonly Error[]): Verdict {
  if (errors.length === 0) return 'done';
  if (errors.some(isRetried)) return 'retry';
  return errors.every((error) => error instanceof KindMissingError) ? 'idle' : 'failed';
}

// The API server's lasting refusals, such as an invalid object or a missing right, need a person too.
function isRetried(error: Error): boolean {
  return error instanceof ApiError ? isTransient(error) : !isTerminal(error) && !(error instanceof KindMissingError);
}

const MAX_PASSES = 12;

export type PlanContext = Omit<Context, 'settings' | 'kube' | 'http'> & { readonly kube: Reader };

export async function planKey(fn: HubFunction, key: string, context: PlanContext, ask?: Ask): Promise<Stages> {
  const calls = new Calls(fn, ask);
  try {
    const checked = { http: calls.http, ...context, kube: checkedReader(fn, context.kube) };
    const plan = await (fn.brake?.plan(key, checked, context.kube) ?? fn.plan(key, checked));
    if (!calls.withheld) return checkEmits(fn, toStages(plan, context.now));
  } catch (error) {
    if (!calls.withheld) throw error;
  }
  const wait = waitFor(`the answer to ${describeRequest(calls.withheld)}, a call that a preview does not make`);
  return { ...toStages([wait], context.now), withheld: true };
}

/** Plans and writes, again and again, until the plan has nothing more to try. It never throws. */
export async function reconcile(fn: HubFunction, key: string, environment: Environment): Promise<Run> {
  const { kube, now, connect, dryRun, survey, fights } = environment;
  const writes: Write[] = [];
  const errors: Error[] = [];
  const unheld = new Set<Change>();
  const reader = new Rereader(kube);
  const outside = dryRun ? undefined : environment.outside;
  const [emitter, ask] = [new Emitter(fn, outside), outside?.asking(fn, key, now)];
  let plan: Stages | undefined;

  const planAnew = () => planKey(fn, key, { kube: reader, now: now(), survey, connect }, ask);
  const hasBeen = (outcome: Write['outcome'], change: Change) =>
    writes.some((write) => write.outcome === outcome && isSameWrite(write.change, change));
  const admit = (change: Change, urgent: boolean): boolean => {
    if (hasBeen('failed', change)) return false;
    if (urgent) unheld.add(change);
    if (urgent || !fights?.holds(change, now())) return true;
    if (!hasBeen('held', change)) writes.push({ change, outcome: 'held' });
    return false;
  };

  try {
    for (let pass = 1; ; pass++) {
      const began = now();
      plan = await planAnew();
      // The plan's own reads may have shown that the clock it was given was wrong.
      if ((reader.stopInferring() && plan.stages.length > 0) || wasReset(began, now())) plan = await planAnew();
      if (dryRun) {
        writes.push(...plan.stages.flat().map(planned));
        for (const stage of plan.stages) await emitter.send(plan.emitsBefore.get(stage) ?? []);
        break;
      }

      // An urgent change may stand behind any other, so a plan that has one is not held back at all.
      const urgent = plan.stages.some((stage) => stage.some((change) => change.urgent));
      const admitted = (change: Change) => admit(change, urgent);
      const { emitsBefore } = plan;
      // An event waits for as long as its record is held back, or each sweep would send it.
      const announce = (stage: readonly Change[], emits = emitsBefore.get(stage)) =>
        !emits || (stage.every(admitted) && emitter.send(emits));
      const tried = await applyStages(fn, kube, plan.stages, admitted, announce);
      writes.push(...inOrderOf(plan, tried.flat()));
      errors.push(...tried.flat().flatMap(({ outcome, error }) => (outcome === 'failed' && error ? [error] : [])));
      if (tried.flat().every(({ outcome }) => outcome === 'failed')) break;
      if (pass === MAX_PASSES) throw unsettled(tried.flat(), writes, pass);
      reader.after(tried);
    }
  } catch (error) {
    errors.push(asError(error));
  }
  const messages = [...(plan?.messages ?? []), ...(fights?.learn(writes, unheld, now()) ?? [])];
  const { emitted } = emitter;
  errors.push(...emitted.flatMap(({ error }) => error ?? []));
  return { key, writes, emitted, messages, requeueAt: plan?.requeueAt, errors, seen: reader.seen };
}

/** A report reads best in the plan's order, whichever writes went first. */
function inOrderOf({ stages }: Stages, writes: readonly Write[]): Write[] {
  const byChange = new Map(writes.map((write) => [write.change, write]));
  return stages.flat().flatMap((change) => byChange.get(change) ?? []);
}

function isSameWrite(a: Change, b: Change): boolean {
  return targetOf(a) === targetOf(b) && verbOf(a) === verbOf(b);
}

function planned(change: Change): Write {
  return { change, outcome: 'planned', before: change.type === 'create' ? undefined : change.object };
}
