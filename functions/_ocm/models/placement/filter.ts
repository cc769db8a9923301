import { type LabelSelector, secondsAfter } from 'hubfn';
import { valueAt } from '../../../../eventing/kube/fields.js';
import { faultInSelector, matches, requirementsOf } from '../../../../eventing/kube/selector.js';
import type { ManagedCluster, Taint } from '../../cluster.js';
import { celTest } from './cel.js';
import type { PlacementSpec, Predicate, Toleration } from './kinds.js';
import { allOf, anyOf, type Verdict } from './verdict.js';

type Test = (cluster: ManagedCluster) => Verdict;

/** Whether a cluster of its sets is a candidate for a Placement. `held` says that it is in the Placement now. */
export function filterOf(spec: PlacementSpec, now: Date): (cluster: ManagedCluster, held: boolean) => Verdict {
  const tests = predicatesOf(spec).map(testOf);
  return (cluster, held) => {
    if (!(cluster.spec?.taints ?? []).every((taint) => isTolerated(taint, spec.tolerations ?? [], held, now))) {
      return false;
    }
    return tests.length === 0 || anyOf(tests.map((test) => test(cluster)));
  };
}

/** Whether a cluster could be a candidate, whatever labels about add-ons it is yet to get. */
export function mightSelect(spec: PlacementSpec): (cluster: ManagedCluster) => boolean {
  const selectors = predicatesOf(spec).map(({ labelSelector }) => ({
    matchExpressions: requirementsOf((labelSelector ?? {}) as LabelSelector).filter(
      ({ key }) => !key.includes('addon'),
    ),
  }));
  return ({ metadata }) => selectors.length === 0 || selectors.some((selector) => matches(selector, metadata.labels));
}

/** What makes the controller call a Placement misconfigured, and empty it. */
export function faultInFilter(spec: PlacementSpec): string | undefined {
  for (const { key, operator, value } of spec.tolerations ?? []) {
    if (!key && operator !== 'Exists') return 'a toleration with no key needs the operator Exists';
    if (value && operator === 'Exists') return 'a toleration with the operator Exists takes no value';
  }
  return predicatesOf(spec)
    .flatMap(({ labelSelector, claimSelector }) => [labelSelector, claimSelector])
    .map((selector) => faultInSelector((selector ?? {}) as LabelSelector))
    .find(Boolean);
}

function predicatesOf({ predicates }: PlacementSpec): Predicate[] {
  return (predicates ?? []).map(({ requiredClusterSelector }) => requiredClusterSelector ?? {});
}

function testOf({ labelSelector, claimSelector, celSelector }: Predicate): Test {
  const labels = { matchExpressions: requirementsOf((labelSelector ?? {}) as LabelSelector) };
  const claims = (claimSelector ?? {}) as LabelSelector;
  const byClaims: Test = ({ status }) =>
    matches(claims, Object.fromEntries((status?.clusterClaims ?? []).map(({ name, value }) => [name, value])) as never);

  const more = [
    ...(claims.matchExpressions?.length ? [onceReported(byClaims, JSON.stringify(claims))] : []),
    ...(celSelector?.celExpressions ?? []).map((expression) =>
      /\bstatus\b/.test(expression) ? onceReported(celTest(expression), expression) : celTest(expression),
    ),
  ];
  return (cluster) => matches(labels, cluster.metadata.labels) && allOf(more.map((test) => test(cluster)));
}

/** A cluster's claims and resources come from its agent, and no manifest has them. */
export function hasReported(cluster: ManagedCluster): boolean {
  return ['clusterClaims', 'allocatable'].some((field) => valueAt(cluster.status, [field]) !== undefined);
}

function onceReported(test: Test, what: string): Test {
  return (cluster) => {
    const verdict = test(cluster);
    if (hasReported(cluster) || typeof verdict !== 'boolean') return verdict;
    const reason = 'it selects by claims or status that only an agent can report';
    const labels = what.includes('labels') ? JSON.stringify(cluster.metadata.labels) : '';
    return { reason, basis: what + labels, asItStands: verdict };
  };
}

function isTolerated(taint: Taint, tolerations: readonly Toleration[], held: boolean, now: Date): boolean {
  if (taint.effect === 'PreferNoSelect' || (taint.effect === 'NoSelectIfNew' && held)) return true;
  return tolerations.some(
    ({ key, operator, value, effect, tolerationSeconds }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || ((!operator || operator === 'Equal') && (value ?? '') === (taint.value ?? ''))) &&
      (typeof tolerationSeconds !== 'number' || !(now >= secondsAfter(taint.timeAdded ?? now, tolerationSeconds))),
  );
}
