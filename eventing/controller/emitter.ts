import type { HubFunction } from '../api/function.js';
import type { Emit } from '../api/plan.js';
import { asError, TerminalError } from '../support/errors.js';
import { requireAccess } from './access-check.js';
import { verbOf } from './apply.js';
import type { Outside } from './outside.js';
import type { Stages } from './stages.js';

export interface Emitted extends Emit {
  /** `planned`: a preview, which sends nothing. */
  readonly outcome: 'sent' | 'failed' | 'planned';
  readonly error?: Error;
}

/** The events of one run. Each is tried once, however many passes its record takes. */
export class Emitter {
  readonly emitted: Emitted[] = [];

  constructor(
    private readonly fn: HubFunction,
    private readonly outside?: Outside,
  ) {}

  /** Sends them in order, and says whether all have gone. */
  async send(emits: readonly Emit[]): Promise<boolean> {
    for (const emit of emits) {
      const { outcome } = this.emitted.find(({ event }) => event.id === emit.event.id) ?? (await this.#attempt(emit));
      if (outcome === 'failed') return false;
    }
    return true;
  }

  async #attempt(emit: Emit): Promise<Emitted> {
    let emitted: Emitted;
    try {
      await this.outside?.send(this.fn, emit);
      emitted = { ...emit, outcome: this.outside ? 'sent' : 'planned' };
    } catch (error) {
      emitted = { ...emit, outcome: 'failed', error: asError(error) };
    }
    this.emitted.push(emitted);
    return emitted;
  }
}

/** Before anything is sent: an event whose record is then refused would go out again at every sweep. */
export function checkEmits(fn: HubFunction, plan: Stages): Stages {
  for (const [record, emits] of plan.emitsBefore) {
    const type = emits.map(({ event }) => event.type).find((type) => !fn.emits.includes(type));
    if (type !== undefined) throw new TerminalError(`${fn.name} may not emit ${type}. Add '${type}' to its emits.`);
    for (const change of record) requireAccess(fn, verbOf(change), change.object, change.object.metadata);
  }
  return plan;
}

/** Names an event, and never gives its data. */
export function describeEmit({ event }: Emit): string {
  return `${event.type} about ${event.subject}`;
}
