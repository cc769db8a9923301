import { randomBytes } from 'node:crypto';
import { asError } from '../support/errors.js';
import type { HubFunction } from '../api/function.js';
import { isTransient } from '../kube/errors.js';
import { KubeEvent } from '../kube/kinds.js';
import { objectOf, refOf, sameKind } from '../kube/objects.js';
import { timestamp } from '../kube/time.js';
import type { Kube, ObjectRef } from '../kube/types.js';
import type { EventSpec } from '../api/plan.js';
import { redactText } from '../redaction/redact.js';
import { fieldManagerOf } from '../controller/apply.js';
import type { Log } from './log.js';
import type { Observer } from '../controller/observer.js';
import { Recently } from '../support/recently.js';
import { type Run, verdictOf } from '../controller/reconcile.js';

/** Where Kubernetes keeps the Events of cluster-scoped objects. */
export const CLUSTER_EVENTS_NAMESPACE = 'default';

type Subject = ObjectRef & { readonly uid?: string };

/** Records Kubernetes Events: for the changes that ask for one, and for failures that are not the API server's own. */
export class EventRecorder implements Observer {
  readonly #kube: Kube;
  readonly #log: Log;
  readonly #said = new Recently(30 * 60);

  constructor(kube: Kube, log: Log) {
    this.#kube = kube;
    this.#log = log;
  }

  async ran(fn: HubFunction, { key, writes, errors }: Run): Promise<void> {
    for (const { change, outcome, after = change.object } of writes) {
      if (outcome !== 'made' || !change.event) continue;
      await this.#record(fn, { ...refOf(after), uid: after.metadata.uid }, change.event, change.reason);
    }

    const failure = errors.find((error) => !isTransient(error) && verdictOf([error]) !== 'idle');
    const subject = failure && fn.subject(key);
    if (!subject || !this.#said.isNews(`${fn.name} ${key} ${failure.message}`)) return;
    const found = await this.#find(fn, subject);
    if (found) await this.#record(fn, found, { type: 'Warning', reason: 'ReconcileFailed' }, failure.message);
  }

  // `kubectl describe` shows only the Events that carry the object's uid.
  // And a subject that is not there gets none, or a forged event could cause a write.
  async #find(fn: HubFunction, ref: ObjectRef): Promise<Subject | undefined> {
    const kind = fn.access.find((access) => sameKind(access.kind, ref))?.kind;
    const object = kind && (await this.#kube.get(kind, ref, { metadataOnly: true }).catch(() => undefined));
    return object && { ...ref, uid: object.metadata.uid };
  }

  async #record(fn: HubFunction, subject: Subject, spec: EventSpec, message: string): Promise<void> {
    const [manager, now] = [fieldManagerOf(fn), timestamp(new Date())];
    const metadata = {
      namespace: subject.namespace ?? CLUSTER_EVENTS_NAMESPACE,
      name: `${subject.name.slice(0, 200)}.${randomBytes(8).toString('hex')}`,
    };
    const event = objectOf(KubeEvent, metadata, {
      ...spec,
      involvedObject: subject,
      message: redactText(message).slice(0, 1024),
      source: { component: manager },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    });
    try {
      await this.#kube.create(KubeEvent, event, { manager });
    } catch (error) {
      // An Event is a courtesy. Its loss must not fail the run.
      if (this.#said.isNews(fn.name))
        this.#log.warn({ function: fn.name }, `Event not recorded: ${asError(error).message}`);
    }
  }
}
