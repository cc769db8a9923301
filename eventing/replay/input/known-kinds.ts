import { groupOf, sameKind } from '../../kube/objects.js';
import type { Kind, TypeMeta } from '../../kube/types.js';
import { nearest, slipFor } from '../../support/spelling.js';

export interface Recognition {
  /** Absent if functions do not read this kind. */
  readonly kind?: Kind;
  readonly warning?: string;
}

/** Tells which of `kinds` an apiVersion and kind stand for, or were probably meant to. */
export function kindRecogniser(kinds: readonly Kind[]): (type: TypeMeta) => Recognition {
  const seen = new Map<string, Recognition>();
  return (type) => {
    const id = `${type.apiVersion} ${type.kind}`;
    const recognition = seen.get(id) ?? recognise(type, kinds);
    seen.set(id, recognition);
    return recognition;
  };
}

function recognise(type: TypeMeta, kinds: readonly Kind[]): Recognition {
  const versions = kinds.filter((kind) => sameKind(kind, type));
  const kind = versions.find(({ apiVersion }) => apiVersion === type.apiVersion) ?? versions[0];
  if (kind?.apiVersion === type.apiVersion) return { kind };
  if (kind) {
    const warning = `functions read ${type.kind} as ${kind.apiVersion}, not ${type.apiVersion}. It is taken unconverted.`;
    return { kind, warning };
  }
  const meant = kinds.find((known) => isSlipOf(type, known));
  const unread = `no function reads ${type.kind} of ${type.apiVersion}`;
  return meant ? { warning: `${unread}. Did you mean ${meant.kind} of ${meant.apiVersion}?` } : {};
}

// Other projects have a ManagedCluster, a Role and a Secret too, so the name alone proves nothing.
function isSlipOf(type: TypeMeta, known: Kind): boolean {
  const [group, knownGroup] = [groupOf(type), groupOf(known)];
  const closeGroup = nearest(group, [knownGroup], 2) !== undefined;
  if (type.kind !== known.kind) return closeGroup && slipFor(type.kind, [known.kind]) !== undefined;
  return closeGroup || group === '' || (knownGroup !== '' && domainOf(group) === domainOf(knownGroup));
}

function domainOf(group: string): string {
  return group.split('.').slice(-2).join('.');
}
