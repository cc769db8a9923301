import { Environment } from '@marcbachmann/cel-js';
import { valueAt } from '../../../../eventing/kube/fields.js';
import { asError } from '../../../../eventing/support/errors.js';
import type { ManagedCluster } from '../../cluster.js';
import type { Verdict } from './verdict.js';

const environment = new Environment({ enableOptionalTypes: true }).registerVariable('managedCluster', 'map');

/** Patterns that Go and JavaScript would read differently, and without complaint. */
const FOREIGN_PATTERN = /\[\[:|\\[zApPQ]|\(\?(?:[=!]|<[=!])/;
const READABLE_PARTS = [['metadata', 'labels'], ['metadata', 'annotations'], ['spec'], ['status']];

const variables = new WeakMap<ManagedCluster, { managedCluster: unknown }>();

/** Standard CEL is evaluated. The functions that Kubernetes and OCM add, such as `semver` and `scores`, are not. */
export function celTest(expression: string): (cluster: ManagedCluster) => Verdict {
  const parts = READABLE_PARTS.filter((path) => expression.includes(path.at(-1) ?? ''));
  const doubt = (cluster: ManagedCluster) => ({
    reason: `the CEL expression ${expression} is not evaluated here`,
    basis: JSON.stringify([expression, ...parts.map((path) => valueAt(cluster, path))]),
  });
  if (FOREIGN_PATTERN.test(expression) || !environment.check(expression).valid) return doubt;

  const evaluate = environment.parse(expression);
  return (cluster) => {
    try {
      return evaluate(variablesOf(cluster)) === true;
    } catch (error) {
      // To the controller any error means no. Only this one is sure to be an error there too.
      return (asError(error) as { code?: string }).code === 'no_such_key' ? false : doubt(cluster);
    }
  };
}

// CEL tells an int from a double, and a cluster's numbers are all ints.
function variablesOf(cluster: ManagedCluster) {
  const asInt = (_key: string, value: unknown) => (Number.isInteger(value) ? BigInt(value as number) : value);
  const known = variables.get(cluster) ?? { managedCluster: JSON.parse(JSON.stringify(cluster), asInt) as unknown };
  variables.set(cluster, known);
  return known;
}
