import type { LabelSelector } from '../kube/selector.js';
import type { Connect, Kind, KubeObject, ObjectName } from '../kube/types.js';
import type { Http } from './http.js';

/** Narrows a list. The function's declaration narrows it further. */
export interface ListOptions {
  readonly namespace?: string;
  readonly name?: string;
  readonly selector?: LabelSelector;
}

/** The hub, as far as the function has declared it. Absent is `undefined` or `[]`; what is unreadable throws. */
export interface Reader {
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined>;
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]>;
}

/** All that a plan knows of the world. It is the same live, in a sweep, in `hubfn plan` and in a replay. */
export interface Context<Settings = unknown, Facts = unknown> {
  readonly kube: Reader;
  /** The servers in the declaration's `hosts`. */
  readonly http: Http;
  /** The function's section of the settings file, checked against its schema. */
  readonly settings: Settings;
  /** Use this, and never the clock. */
  readonly now: Date;
  /** What the latest sweep's survey found. Absent until this process has swept. */
  readonly survey?: Facts;
  /** @internal A sweep is only asking whether this key needs a run, so a read that lists cannot serve may wait. */
  readonly screening?: boolean;
  /** @internal Reaches another cluster. Absent in a preview, which opens no connection. */
  readonly connect?: Connect;
}

export interface Gauge {
  /** The metric's name, after `hubfn_`. */
  readonly name: string;
  readonly help: string;
  readonly samples: readonly { readonly labels?: Record<string, string>; readonly value: number }[];
}

/** What can only be seen by looking at all keys together. */
export interface Survey<Facts = unknown> {
  /** Given to plans as `survey`. */
  readonly facts?: Facts;
  readonly gauges?: readonly Gauge[];
  readonly warnings?: readonly string[];
}
