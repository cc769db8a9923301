import type { EventVerb } from '../../api/declaration.js';
import type { WatchEvent, WatchOptions } from '../../kube/client/live-client.js';
import { ApiError } from '../../kube/errors.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { kindId, objectOf } from '../../kube/objects.js';
import { inScope } from '../../kube/scope.js';
import type { Kind, KubeObject, Scope, TypeMeta } from '../../kube/types.js';
import type { Fault } from './faults.js';
import type { Scheduler } from './scheduler.js';

interface Log {
  readonly entries: (HubChange | 'bookmark')[];
  readonly readers: (() => void)[];
}

const TYPES = { add: 'ADDED', update: 'MODIFIED', delete: 'DELETED' } as const;

/** A change as a watch tells it. To one with a label selector, an object comes and goes with its label. */
export function seenIn(scope: Scope, { before, after }: HubChange): [EventVerb, KubeObject] | undefined {
  const was = before && inScope(scope, before);
  if (after && inScope(scope, after)) return [was ? 'update' : 'add', after];
  return was ? ['delete', before] : undefined;
}

/** The API server's watches, as sweeps' caches use them. A version is a place in the log of one kind. */
export class Watches {
  readonly #logs = new Map<string, Log>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly strikes: (fault: Fault, kind: Kind) => boolean,
  ) {}

  versionOf(kind: Kind): string {
    return String(this.#logOf(kind).entries.length);
  }

  changed(type: TypeMeta, change: HubChange): void {
    append(this.#logOf(type), change);
  }

  /** A sound watch shows that it is alive as time passes. */
  bookmark(): void {
    for (const log of this.#logs.values()) append(log, 'bookmark');
  }

  async *watch(kind: Kind, { scope, resourceVersion, metadataOnly, signal }: WatchOptions): AsyncGenerator<WatchEvent> {
    const { entries, readers } = this.#logOf(kind);
    for (let next = Number(resourceVersion); ; next++) {
      if (next === entries.length) await new Promise<void>((resolve) => readers.push(resolve));
      const entry = entries[next];
      if (!entry || signal.aborted) return;
      if (entry === 'bookmark') yield { type: 'BOOKMARK', object: objectOf(kind, { name: '' }) };
      const [verb, object] = (entry !== 'bookmark' && seenIn(scope, entry)) || [];
      if (!verb || !object) continue;

      if (this.strikes('expire', kind)) throw new ApiError(410, 'Expired', 'too old resource version');
      if (this.strikes('stall', kind)) await new Promise(() => undefined);
      if (this.strikes('stale', kind)) await new Promise<void>((resolve) => this.scheduler.add(resolve, true));
      yield { type: TYPES[verb], object: metadataOnly ? objectOf(object, object.metadata) : object };
    }
  }

  #logOf(type: TypeMeta): Log {
    let log = this.#logs.get(kindId(type));
    if (!log) this.#logs.set(kindId(type), (log = { entries: [], readers: [] }));
    return log;
  }
}

function append({ entries, readers }: Log, entry: Log['entries'][number]): void {
  entries.push(entry);
  for (const wake of readers.splice(0)) wake();
}
