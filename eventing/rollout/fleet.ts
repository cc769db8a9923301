import { parseKey } from '../api/key.js';
import type { Kind, Reader } from '../kube/types.js';

/** What a cluster is, and how it reports its health. The caller knows; the brake does not. */
export interface Fleet {
  /** The kinds that these methods read, in all namespaces. */
  readonly reads: readonly Kind[];
  /** Every cluster but those that are leaving. */
  members(hub: Reader, now: Date): Promise<Member[]>;
  isMember(hub: Reader, cluster: string): Promise<boolean>;
  /** Empty if the cluster is healthy, or gone. */
  problemsOf(hub: Reader, cluster: string): Promise<Problem[]>;
}

export interface Member {
  readonly name: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly online: boolean;
  /** It has only just joined, or has yet to, so functions may still be setting it up. */
  readonly newcomer: boolean;
}

export interface Problem {
  /** `silent`: something has not reported on its latest change. */
  readonly type: 'offline' | 'silent' | 'unhealthy';
  /** A clause that stays the same while the problem lasts, such as `add-on search is not available`. */
  readonly what: string;
  /** The cluster's own words. */
  readonly detail?: string;
}

/** The cluster that a key would belong to: the one that it names, or the one whose namespace it is in. */
export function clusterOf(key: string): string {
  const { namespace, name } = parseKey(key);
  return namespace ?? name;
}
