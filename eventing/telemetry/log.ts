import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { HubFunction } from '../api/function.js';
import { KindMissingError } from '../kube/errors.js';
import { extended } from '../kube/fields.js';
import { describe } from '../kube/objects.js';
import type { Message } from '../api/plan.js';
import { redactText } from '../redaction/redact.js';
import { fieldsOf, verbOf, type Write } from '../controller/apply.js';
import { describeEmit, type Emitted } from '../controller/emitter.js';
import type { Observer, Sweep, Timed } from '../controller/observer.js';
import { Recently } from '../support/recently.js';
import { type Run, verdictOf } from '../controller/reconcile.js';
import type { Finding } from '../controller/scan.js';

export type Log = Logger;

/** JSON lines on standard error, redacted as they leave. */
export function createLog(level = 'info', stream: DestinationStream = destination({ fd: 2, sync: true })): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: redactText },
    },
    stream,
  );
}

const LEVELS = { made: 'info', planned: 'info', stale: 'debug', held: 'debug', failed: 'debug' } as const;

/** Logs each write with its event, key and reason. It names objects and fields, and never logs their values. */
export class LogObserver implements Observer {
  readonly #log: Log;
  readonly #messages = new Recently(15 * 60);
  /** For each idle function, the kind that it lacks. */
  readonly #idle = new Map<string, string>();

  constructor(log: Log) {
    this.#log = log;
  }

  ran(fn: HubFunction, { key, cause, writes, emitted = [], messages, errors }: Run & Timed): void {
    const about = { function: fn.name, eventId: cause, key };
    for (const emit of emitted) this.#emit(about, emit);
    for (const write of writes) this.#write(about, write);
    for (const message of messages) this.#say(about, message);
    for (const error of errors) {
      const change = writes.find((write) => write.error === error)?.change;
      this.#error({ ...about, object: change && describe(change.object), reason: change?.reason }, error);
    }
  }

  screened(fn: HubFunction, { key, messages }: Finding): void {
    for (const message of messages) this.#say({ function: fn.name, key }, message);
  }

  swept(fn: HubFunction, { cause, keys, repaired, failed, error, survey, seconds }: Sweep & Timed): void {
    const about = { function: fn.name, eventId: cause };
    for (const message of survey?.warnings ?? []) this.#say(about, { type: 'warning', message });
    if (error) {
      this.#error(about, error);
      return;
    }

    const lacked = this.#idle.get(fn.name);
    if (this.#idle.delete(fn.name)) this.#log.info(about, `${lacked ?? ''} is installed now; resuming`);
    const level = repaired + failed > 0 ? 'info' : 'debug';
    this.#log[level]({ ...about, keys, mended: repaired, failed, seconds: Number(seconds.toFixed(3)) }, 'swept');
  }

  #write(about: About, { change, outcome }: Write): void {
    const [verb, object] = [verbOf(change), describe(change.object)];
    const fields = change.type === 'patch' ? fieldsOf(change) : undefined;
    const message = `${outcome === 'planned' ? 'dry run: would ' : ''}${change.type} ${object}`;
    this.#log[LEVELS[outcome]](extended(about, { verb, object, fields, outcome, reason: change.reason }), message);
  }

  #emit(about: About, emit: Emitted): void {
    const { event, outcome, reason } = emit;
    if (outcome === 'failed') return;
    const message = `${outcome === 'planned' ? 'dry run: would ' : ''}emit ${describeEmit(emit)}`;
    this.#log.info({ ...about, verb: 'emit', type: event.type, id: event.id, outcome, reason }, message);
  }

  #say(about: About, { type, message }: Message): void {
    if (type === 'note' || !this.#messages.isNews(`${about.function} ${about.key ?? ''} ${message}`)) return;
    if (type === 'wait') this.#log.info(about, `waiting for ${message}`);
    else this.#log.warn(about, message);
  }

  #error(about: About, error: Error): void {
    if (!(error instanceof KindMissingError)) {
      this.#log.error({ ...about, retry: verdictOf([error]) === 'retry' }, error.message);
    } else if (!this.#idle.has(about.function)) {
      this.#idle.set(about.function, error.kind.kind);
      this.#log.warn({ function: about.function }, `${error.message}; idle until it is`);
    }
  }
}

interface About {
  readonly function: string;
  readonly key?: string;
  readonly [field: string]: unknown;
}
