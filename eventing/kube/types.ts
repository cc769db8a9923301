import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import type * as z from 'zod';
import type { Fields } from './fields.js';
import type { conditionSchema, metadataSchema } from './metadata.js';
import type { LabelSelector } from './selector.js';

export type ObjectMeta = z.infer<typeof metadataSchema>;
export type OwnerReference = NonNullable<ObjectMeta['ownerReferences']>[number];
export type Condition = z.infer<typeof conditionSchema>;

/** Plain JSON, as the API server sends it. Objects are shared between readers: never change one. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly [field: string]: unknown;
}

export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A cluster-scoped object has no namespace. */
export interface ObjectName {
  readonly namespace?: string;
  readonly name: string;
}

export type ObjectRef = TypeMeta & ObjectName;

export type Subresource = 'status' | 'approval';

/** A kind of object. Everything is stated here, so nothing is asked of API discovery. */
export interface Kind<T extends KubeObject = KubeObject> extends TypeMeta {
  readonly plural: string;
  readonly namespaced: boolean;
  /** Its status is written through the `status` subresource only. */
  readonly hasStatus: boolean;
  /** Functions read its `managedFields`, which sweeps otherwise drop to save memory. */
  readonly needsManagedFields: boolean;
  /** The fields that functions read. Objects may hold others. */
  readonly schema: z.ZodType<T>;
}

/** The type of a kind's objects: `ObjectOf<typeof Widget>`. */
export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

type Named<T> = { [Field in keyof T as string extends Field ? never : Field]: T[Field] };

type Partly<T> = T extends readonly (infer Item)[]
  ? readonly Item[]
  : T extends object
    ? { readonly [Field in keyof T]?: Partly<T[Field]> | null }
    : T;

/** Some of an object's fields, as its kind types them. `null` removes one. A kind that types none takes any. */
export type Patch<T extends KubeObject> = Partly<Named<T>> &
  (keyof Named<T> extends keyof Named<KubeObject> ? Fields : unknown);

/** Some of a kind's objects. All the given parts must match. */
export interface Scope {
  readonly namespace?: string;
  readonly name?: string;
  readonly namePrefix?: string;
  readonly nameSuffix?: string;
  readonly nameContains?: string;
  readonly selector?: LabelSelector;
}

export interface GetOptions {
  readonly metadataOnly?: boolean;
}

export interface ListOptions extends GetOptions, Scope {
  readonly pageSize?: number;
  /** No further page is asked for once it has aborted. */
  readonly signal?: AbortSignal;
  /** Slims or drops each object as its page arrives, so that a long list is never held whole. */
  readonly trim?: (object: KubeObject) => KubeObject | undefined;
}

/** `undefined` and `[]` mean absent. Anything unreadable throws: KindMissingError without the CRD, else ApiError. */
export interface Reader {
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: GetOptions): Promise<T | undefined>;
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): Promise<T[]>;
}

export interface WriteOptions {
  /** The field manager that the API server records. */
  readonly manager?: string;
}

export interface Writer {
  create(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  /** A JSON merge patch. A `metadata.resourceVersion` within it is a precondition. */
  patch(
    kind: Kind,
    name: ObjectName,
    patch: Fields,
    options?: WriteOptions & { readonly subresource?: Subresource },
  ): Promise<KubeObject>;
  /** Finalizers may keep the object for a while yet. */
  delete(kind: Kind, name: ObjectName, preconditions?: { readonly uid?: string }): Promise<void>;
}

export type Kube = Reader & Writer;

/** How to reach a cluster other than the hub. Nothing in it can name a file or a command. */
export interface Login {
  readonly cluster: Pick<Cluster, 'server' | 'caData' | 'skipTLSVerify' | 'tlsServerName' | 'proxyUrl'>;
  readonly user: Pick<User, 'token' | 'certData' | 'keyData' | 'username' | 'password' | 'impersonateUser'>;
}

export interface RemoteCluster extends Reader {
  request(request: { method: 'POST'; path: string; body: unknown }): Promise<unknown>;
  close(): void;
}

export type Connect = (login: Login, timeoutSeconds: number) => RemoteCluster;
