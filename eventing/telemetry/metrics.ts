import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { BRAKE_KEY } from '../api/brake.js';
import type { Survey } from '../api/context.js';
import type { HubFunction } from '../api/function.js';
import type { HubEvent } from '../controller/events.js';
import type { Answer, Observer, Sweep, Timed } from '../controller/observer.js';
import { type Run, verdictOf } from '../controller/reconcile.js';
import { rolloutMetrics } from './rollout-metrics.js';

/** Prometheus metrics. No label holds a key or any part of an event, so their number does not grow with the fleet. */
export class Metrics implements Observer {
  readonly #registry = new Registry();

  readonly #events = this.#counter('events_total', 'Events answered.', ['type', 'result']);
  readonly #refusals = this.#counter('refused_requests_total', 'HTTP requests answered with an error.', ['status']);
  readonly #runs = this.#counter('runs_total', 'Runs of one key.', ['function', 'result']);
  readonly #writes = this.#counter('writes_total', 'Writes planned or tried.', ['function', 'verb', 'kind', 'result']);
  readonly #errors = this.#counter('errors_total', 'Errors in runs and sweeps.', ['function', 'result']);
  readonly #sweeps = this.#counter('sweeps_total', 'Sweeps.', ['function', 'result']);
  readonly #repaired = this.#counter('sweep_mended_keys_total', 'Keys that a sweep had to write for.', ['function']);
  readonly #lastSweep = this.#gauge('last_good_sweep_timestamp_seconds', 'End of the last whole sweep.', ['function']);
  readonly #runSeconds = this.#histogram('run_duration_seconds', 'Time per run.', [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]);
  readonly #sweepSeconds = this.#histogram('sweep_duration_seconds', 'Time per sweep.', [0.1, 1, 3, 10, 30, 100, 300]);
  #rollouts?: ReturnType<typeof rolloutMetrics>;

  readonly contentType: string = this.#registry.contentType;

  render(): Promise<string> {
    return this.#registry.metrics();
  }

  refusedRequest(status: number): void {
    this.#refusals.inc({ status });
  }

  answered({ type }: HubEvent, result: Answer): void {
    this.#events.inc({ type, result });
  }

  ran({ name }: HubFunction, run: Run & Timed): void {
    const { key, writes, errors, seconds } = run;
    if (key === BRAKE_KEY) (this.#rollouts ??= rolloutMetrics(this.#registry))(name, run);
    this.#runs.inc({ function: name, result: verdictOf(errors) });
    this.#runSeconds.observe({ function: name }, seconds);
    for (const { change, outcome } of writes) {
      this.#writes.inc({ function: name, verb: change.type, kind: change.object.kind, result: outcome });
    }
    for (const error of errors) this.#countError(name, error);
  }

  swept({ name }: HubFunction, { verdict, repaired, error, survey, seconds }: Sweep & Timed): void {
    this.#sweeps.inc({ function: name, result: verdict });
    this.#sweepSeconds.observe({ function: name }, seconds);
    this.#repaired.inc({ function: name }, repaired);
    if (error) this.#countError(name, error);
    else this.#lastSweep.setToCurrentTime({ function: name });
    if (survey) this.#publish(survey);
  }

  #countError(name: string, error: Error): void {
    const result = verdictOf([error]);
    if (result !== 'idle') this.#errors.inc({ function: name, result });
  }

  #publish({ gauges = [] }: Survey): void {
    for (const { name, help, samples } of gauges) {
      // Made anew, so that a series goes when its subject does.
      this.#registry.removeSingleMetric(`hubfn_${name}`);
      if (samples.length === 0) continue;
      const gauge = this.#gauge(name, help, [...new Set(samples.flatMap(({ labels = {} }) => Object.keys(labels)))]);
      for (const { labels = {}, value } of samples) gauge.set(labels, value);
    }
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `hubfn_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `hubfn_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({
      name: `hubfn_${name}`,
      help,
      buckets,
      labelNames: ['function'],
      registers: [this.#registry],
    });
  }
}
