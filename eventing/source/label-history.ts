import { hash } from 'node:crypto';
import { versionOf } from '../kube/objects.js';
import type { ObjectMeta } from '../kube/types.js';

/** Tells, within one unbroken watch, at which version each object's metadata last changed. */
export class LabelHistory {
  readonly #latest = new Map<string | undefined, { readonly digest: string; readonly version: number }>();

  changedAt({ resourceVersion, managedFields, ...metadata }: ObjectMeta, version: number): number {
    const digest = hash('sha256', JSON.stringify(metadata), 'base64');
    const latest = this.#latest.get(metadata.uid);
    if (latest?.digest === digest) return latest.version;
    this.#latest.set(metadata.uid, { digest, version });
    return version;
  }

  /** Takes an object from a list. What the watch has told of it meanwhile stands. */
  prime(metadata: ObjectMeta): void {
    const version = versionOf(metadata.resourceVersion);
    if (version && !this.#latest.has(metadata.uid)) this.changedAt(metadata, version);
  }

  forget({ uid }: ObjectMeta): void {
    this.#latest.delete(uid);
  }
}
