import { objectId, versionOf } from '../kube/objects.js';
import type { KubeObject } from '../kube/types.js';

/** What an event claims: that this object changed, at this version. */
export interface Report {
  readonly objectId: string;
  readonly version: number;
}

type Versions = Map<string, number>;

// Long enough for a backlog of echoes to arrive, and short enough to forget the versions of a restored etcd.
const MEMORY_MS = 30_000;
const MAX_REPORTS_PER_KEY = 32;

/**
 * Spares a key the runs that its events would cause when they report only what its last run has already planned on,
 * as do the echoes of that run's own writes. What is known comes from the API server alone: the most that a lying event
 * can do is to be ignored, as if it were lost.
 */
export class Echoes {
  /** Oldest first. */
  readonly #seen = new Map<string, { readonly versions: Versions; readonly until: number }>();
  /** What each waiting key waits for. `undefined`: for something that no version stands for. */
  readonly #reported = new Map<string, Versions | undefined>();

  constructor(private readonly now: () => Date) {}

  /** Notes why a key is about to be queued. Without a report, it will run whatever has been seen. */
  expect(key: string, report?: Report): void {
    const reports = this.#reportsFor(key);
    const usable = report && reports && reports.size < MAX_REPORTS_PER_KEY;
    if (usable) raise(reports, report.objectId, report.version);
    this.#reported.set(key, usable ? reports : undefined);
  }

  /** When a key's turn has come: whether all that it waited for is old news. */
  takeTurn(key: string): 'echo' | 'news' {
    const reports = this.#reportsFor(key);
    this.#reported.delete(key);
    this.#forgetExpired();
    const versions = this.#seen.get(key)?.versions;
    if (versions && reports && [...reports].every(([id, version]) => version <= (versions.get(id) ?? 0))) return 'echo';
    this.#seen.delete(key);
    return 'news';
  }

  /** Takes the objects that a run read and wrote, if it left nothing undone. */
  learn(key: string, objects: readonly KubeObject[] = []): void {
    const versions: Versions = new Map();
    for (const object of objects) {
      raise(versions, objectId(object, object.metadata), versionOf(object.metadata.resourceVersion) ?? 0);
    }
    if (versions.size > 0) this.#seen.set(key, { versions, until: this.now().getTime() + MEMORY_MS });
  }

  #reportsFor(key: string): Versions | undefined {
    return this.#reported.has(key) ? this.#reported.get(key) : new Map<string, number>();
  }

  #forgetExpired(): void {
    const now = this.now().getTime();
    for (const [key, { until }] of this.#seen) {
      if (until > now) return;
      this.#seen.delete(key);
    }
  }
}

function raise(versions: Versions, id: string, version: number): void {
  versions.set(id, Math.max(version, versions.get(id) ?? 0));
}
