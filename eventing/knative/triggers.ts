import { EVENT_VERBS, type Watch } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { objectOf, refTo } from '../kube/objects.js';
import type { KubeObject } from '../kube/types.js';
import { objectEventType, skipAttributeOf, TICK_TYPE } from '../controller/events.js';
import { BROKER_NAME, delivery, type Destination, EVENT_TIMEOUT_SECONDS } from './broker.js';
import { Service, Trigger } from './kinds.js';
import { tickSourceOf } from './ticks.js';

type Filter =
  { all: Filter[] } | { any: Filter[] } | { not: Filter } | Partial<Record<'exact' | 'prefix' | 'suffix', object>>;

export interface TriggerOptions {
  readonly namespace: string;
  /** How long a tick may wait for its answer, which comes when the sweep has ended. */
  readonly tickTimeoutSeconds: number;
  readonly deadLetterSink?: Destination;
}

type Purpose = 'events' | 'ticks';

export function triggerName(functionName: string, purpose: Purpose): string {
  return `${functionName}-${purpose}`;
}

/** One Trigger for the ticks and one for all the watches, since the Broker passes every event to every Trigger. */
export function triggersOf(fn: HubFunction, options: TriggerOptions): KubeObject[] {
  const { namespace, tickTimeoutSeconds, deadLetterSink } = options;
  const trigger = (purpose: Purpose, filter: Filter, timeoutSeconds: number) => {
    const spec = {
      broker: BROKER_NAME,
      filters: [filter],
      subscriber: { ref: refTo(Service, { name: fn.name }) },
      delivery: delivery(timeoutSeconds, deadLetterSink),
    };
    return objectOf(Trigger, { namespace, name: triggerName(fn.name, purpose) }, { spec });
  };

  const ownTicks = { exact: { type: TICK_TYPE, source: tickSourceOf(fn.name, namespace) } };
  const ticks = trigger('ticks', ownTicks, tickTimeoutSeconds);
  if (fn.watches.length === 0) return [ticks];
  // Said in the negative, so that an event from any other sender passes.
  const notSkipped = { not: { exact: { [skipAttributeOf(fn.name)]: 'true' } } };
  return [trigger('events', { all: [{ any: fn.watches.map(filterFor) }, notSkipped] }, EVENT_TIMEOUT_SECONDS), ticks];
}

// Events carry no labels, so those are left to the source, and no dialect matches within a name. An empty value must never be written: it passes everything.
function filterFor({ kind, scope, verbs }: Watch): Filter {
  const { namespace, name, namePrefix, nameSuffix } = scope;
  const object = { apiversion: kind.apiVersion, kind: kind.kind };
  const exact = { ...object, ...(kind.namespaced && namespace && { namespace }), ...(name && { name }) };
  const types = verbs.map((verb) => ({ exact: { type: objectEventType('ref', verb) } }));
  const more = [
    namePrefix ? { prefix: { name: namePrefix } } : [],
    nameSuffix ? { suffix: { name: nameSuffix } } : [],
    verbs.length < EVENT_VERBS.length ? { any: types } : [],
  ].flat();
  return more.length > 0 ? { all: [{ exact }, ...more] } : { exact };
}
