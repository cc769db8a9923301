import { isDeleting, objectId, sameKind } from '../kube/objects.js';
import { inScope } from '../kube/scope.js';
import type { GetOptions, Kind, KubeObject, ListOptions, ObjectName, Reader } from '../kube/types.js';
import { targetOf, type Write } from './apply.js';

/** The reader of one run. Each pass reads afresh, except where the last pass's writes have safely given the answer. */
export class Rereader implements Reader {
  /** Every object that this run has fetched by name, or been sent in answer to a write. */
  readonly seen: KubeObject[] = [];
  readonly #kube: Reader;
  #answers = new Map<string, KubeObject | undefined>();
  #writes: readonly Write[] = [];
  /** The lists that held something, in the last pass and in this one. */
  #heldBefore = new Set<string>();
  #held = new Set<string>();
  #inferred = false;

  constructor(kube: Reader) {
    this.#kube = kube;
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: GetOptions): Promise<T | undefined> {
    const id = objectId(kind, name);
    const answer = this.#answers.get(id);
    // A plan that asks twice wants to know whether the object has changed meanwhile.
    this.#answers.delete(id);
    const object = answer ?? (await this.#kube.get(kind, name, options));
    if (object) this.seen.push(object);
    return object as T | undefined;
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const id = JSON.stringify([kind.apiVersion, kind.kind, options]);
    const inferred = this.#heldBefore.has(id) ? undefined : this.#newChildren(kind, options);
    if (inferred) this.#inferred = true;
    const objects = inferred ?? (await this.#kube.list(kind, options));
    if (objects.length > 0) this.#held.add(id);
    return objects as T[];
  }

  /**
   * Stops inferring lists, and says whether this pass has done so. An inferred list lacks what others have made
   * meanwhile: it can show that a run is done, but no write may rest on it.
   */
  stopInferring(): boolean {
    const inferred = this.#inferred;
    this.#inferred = false;
    this.#writes = [];
    return inferred;
  }

  /**
   * Begins the next pass. Inputs must be read after the last write, so the answer to a write stands for a read only
   * if its object is a child, or if it went last and alone.
   */
  after(stages: readonly (readonly Write[])[]): void {
    const lastStage = stages.at(-1) ?? [];
    this.#writes = stages.flat();
    this.#answers = new Map();
    for (const write of this.#writes) {
      const { change, after } = write;
      const wentLast =
        lastStage.includes(write) && lastStage.every((other) => targetOf(other.change) === targetOf(change));
      const stands = after && !isDeleting(after) && (change.type === 'create' || change.ofChild === true || wentLast);
      this.#answers.set(targetOf(change), stands ? after : undefined);
      if (after) this.seen.push(after);
    }
    [this.#heldBefore, this.#held] = [this.#held, new Set<string>()];
  }

  /** A list that the last pass filled by creating, having seen nothing in it, holds children and no input. */
  #newChildren(kind: Kind, options: ListOptions): KubeObject[] | undefined {
    const writes = this.#writes.filter(
      ({ change }) => sameKind(change.object, kind) && inScope(options, change.object),
    );
    const created = writes.flatMap(({ change, after }) => (change.type === 'create' && after ? [after] : []));
    return created.length > 0 && created.length === writes.length ? created : undefined;
  }
}
