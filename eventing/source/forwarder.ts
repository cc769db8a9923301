import type { CloudEvent } from 'cloudevents';
import { asError } from '../support/errors.js';
import { describe, kindId, objectId, sameKind } from '../kube/objects.js';
import type { Kind } from '../kube/types.js';
import { type ObjectEvent, tickCloudEvent, toCloudEvent } from '../controller/events.js';
import type { Log } from '../telemetry/log.js';
import { Outbox, type OutboxLimits } from './outbox.js';
import type { Failure, Sink } from '../http/sink.js';
import type { Subscription } from './subscriptions.js';
import { tickSourceOf } from '../knative/ticks.js';

export interface ForwarderOptions extends OutboxLimits {
  readonly log: Log;
  /** The API server's address, which is the `source` of its events. */
  readonly server: string;
  /** Where the functions are deployed. Their tick Triggers tell pings apart by it. */
  readonly namespace: string;
}

/** Sends changes to the sink without ever holding up a watch, and makes up for those it lost by asking for sweeps. */
export class Forwarder {
  subscriptions: readonly Subscription[] = [];
  readonly #outbox: Outbox;
  readonly #owedSweeps = new Set<string>();
  readonly #overflow = new Map<string, number>();

  constructor(
    private readonly sink: Sink,
    private readonly options: ForwarderOptions,
  ) {
    this.#outbox = new Outbox(options);
  }

  forward(event: ObjectEvent, kind: Kind): void {
    const { id, verb, ref, skip = [] } = event;
    const taken = this.#outbox.add(kindId(kind), `${verb} ${objectId(kind, ref)} ${skip.join()}`, async () => {
      const about = { eventId: id, verb, object: describe(ref) };
      const failure = await this.#send(about, () => toCloudEvent(event, kind, this.options.server));
      if (failure?.passing) this.missed(kind);
    });
    if (taken) return;
    this.#overflow.set(kind.kind, (this.#overflow.get(kind.kind) ?? 0) + 1);
    this.missed(kind);
  }

  /** Changes to this kind went unreported, so the functions that watch it are owed a sweep. */
  missed(kind: Kind): void {
    for (const { name, watches } of this.subscriptions) {
      if (watches.some((watch) => sameKind(watch.kind, kind))) this.owe(name);
    }
  }

  owe(functionName: string): void {
    this.#owedSweeps.add(functionName);
  }

  /** Asks for the sweeps that are owed. Called at intervals, so that a thousand losses cost one sweep and one line. */
  settle(): void {
    const { log, namespace } = this.options;
    for (const [kind, dropped] of this.#overflow) log.warn({ kind, dropped }, 'events dropped: too many were waiting');
    this.#overflow.clear();

    for (const name of this.#owedSweeps) {
      this.#outbox.add('sweeps', name, async () => {
        const failure = await this.#send({ function: name }, () => tickCloudEvent(tickSourceOf(name, namespace)));
        if (!failure) log.info({ function: name }, 'asked for a sweep');
        else if (failure.passing) this.owe(name);
      });
    }
    this.#owedSweeps.clear();
  }

  /** Delivers what is waiting, for at most `seconds`. */
  async drain(seconds: number): Promise<void> {
    this.settle();
    const timer = setTimeout(() => {
      const dropped = this.#outbox.clear();
      if (dropped > 0) this.options.log.warn({ dropped }, 'events dropped: the watcher stopped first');
      this.sink.close();
    }, seconds * 1000);
    await this.#outbox.drained();
    clearTimeout(timer);
    this.sink.close();
  }

  async #send(about: object, build: () => CloudEvent<unknown>): Promise<Failure | undefined> {
    let failure: Failure | undefined;
    try {
      failure = await this.sink.send(build());
    } catch (error) {
      failure = { reason: asError(error).message, passing: false };
    }
    if (failure) this.options.log.warn({ ...about, reason: failure.reason }, 'event dropped');
    else this.options.log.debug(about, 'event sent');
    return failure;
  }
}
