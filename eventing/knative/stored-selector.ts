import {
  demandedValue,
  equalTo,
  type LabelSelector,
  type Requirement,
  requirementsOf,
  selectorOf,
} from '../kube/selector.js';

/**
 * A selector as deployed objects hold it: in subscriptions, and in the fingerprints that name sources.
 * Hubs have these stored, so the form cannot change.
 */
export interface StoredSelector {
  /** `true` accepts any value. */
  readonly labels?: Record<string, string | true>;
  /** What `labels` cannot say. */
  readonly expressions?: Requirement[];
}

export function toStored(selector: LabelSelector | undefined): StoredSelector {
  const labels = new Map<string, string | true>();
  const expressions: Requirement[] = [];
  for (const requirement of requirementsOf(selector)) {
    const value = requirement.operator === 'Exists' || demandedValue(requirement);
    if (value === undefined || labels.has(requirement.key)) expressions.push(requirement);
    else labels.set(requirement.key, value);
  }
  return {
    ...(labels.size > 0 && { labels: Object.fromEntries(labels) }),
    ...(expressions.length > 0 && { expressions }),
  };
}

export function fromStored({ labels, expressions }: StoredSelector): LabelSelector | undefined {
  if (!labels && !expressions) return undefined;
  const simple = Object.entries(labels ?? {}).map(([key, value]): Requirement =>
    value === true ? { key, operator: 'Exists' } : equalTo(key, value),
  );
  return selectorOf([...simple, ...(expressions ?? [])]);
}
