import type { HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { objectId, refOf } from '../../kube/objects.js';

/** What has become of each object since the journal was opened. It is cheaper than a copy of the hub. */
export class Journal {
  readonly changes = new Map<string, HubChange>();
  readonly close: () => void;
  readonly #hub: MemoryHub;

  constructor(hub: MemoryHub) {
    this.#hub = hub;
    this.close = hub.onChange(({ before, after }) => {
      const object = after ?? before;
      if (!object) return;
      const id = objectId(object, object.metadata);
      this.changes.set(id, { before: (this.changes.get(id) ?? { before }).before, after });
    });
  }

  /** Closes the journal, and puts the hub back as it was. */
  undo(): void {
    this.close();
    for (const { before, after } of this.changes.values()) {
      if (before) this.#hub.load(before);
      else if (after) this.#hub.drop(refOf(after));
    }
  }

  /** From where `other` ended to where this one did, both having begun with the same hub. */
  since(other?: Journal): HubChange[] {
    const ids = new Set([...this.changes.keys(), ...(other?.changes.keys() ?? [])]);
    return [...ids].map((id) => {
      const [mine, theirs] = [this.changes.get(id), other?.changes.get(id)];
      return { before: theirs ? theirs.after : mine?.before, after: mine ? mine.after : theirs?.before };
    });
  }
}
