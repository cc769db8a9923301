import type { EventVerb } from '../../api/declaration.js';
import type { Kind, KubeObject } from '../../kube/types.js';
import type { Decoded } from '../../http/decode.js';

/** Where an input stands, for messages. */
export interface Origin {
  readonly file: string;
  readonly line: number;
}

/** One thing to replay. Its objects are checked, and one of a cluster-scoped kind has no namespace. */
export type Input = { readonly origin: Origin } & (
  | { readonly type: 'manifest'; readonly object: KubeObject }
  /** A line of `kubectl get --watch --output-watch-events`. */
  | { readonly type: 'watch'; readonly verb: EventVerb; readonly object: KubeObject }
  /** A CloudEvent. `object` is the data of a `Resource` event. */
  | (Decoded & { readonly type: 'event'; readonly object?: KubeObject })
  /** Part of a recording's starting state: to be loaded, and to run nothing. */
  | { readonly type: 'state'; readonly object: KubeObject }
  | Recording
);

/** A recording's header, which comes before its state and its events. */
export interface Recording {
  readonly type: 'recording';
  readonly origin: Origin;
  readonly startedAt: Date;
  readonly tickSeconds?: number;
  readonly functions?: readonly string[];
  /** Its place in a recording that rotates. */
  readonly part?: { readonly series: string; readonly number: number };
  /** Set where this input stands for the whole file, which `streamOf` then reads. */
  readonly stream?: {
    readonly endsAt: Date;
    /** The file's last header. */
    readonly last: Recording;
    readonly batches: () => AsyncIterable<Input[]>;
  };
}

export interface InputFile {
  readonly name: string;
  readonly bytes: Buffer;
  /** It was only found in a folder, and so may be some other program's. */
  readonly mayBeOther?: boolean;
  /** The folder whose kustomization it comes from. */
  readonly kustomization?: string;
}

export interface ReadOptions {
  /** The kinds that functions read. Objects of other kinds are carried along unchecked. */
  readonly kinds: readonly Kind[];
  /** What is wanted of a compressed recording, if not all of it at once: to be streamed, or the state that it leaves. */
  readonly recordings?: 'streamed' | 'final';
}

export interface Inputs {
  readonly inputs: readonly Input[];
  /** Each begins with its file and line. */
  readonly warnings: readonly string[];
}
