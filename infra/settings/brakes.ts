import type * as z from 'zod';
import type { HubFunction } from '../../eventing/api/function.js';
import { Namespace } from '../../eventing/kube/kinds.js';
import { sameKind } from '../../eventing/kube/objects.js';
import { withBrake } from '../../eventing/rollout/brake.js';
import type { Policy } from '../../eventing/rollout/policy.js';
import { suggest } from '../../eventing/support/spelling.js';
import { ManagedCluster } from '../../functions/_ocm/cluster.js';
import packageJson from '../../package.json' with { type: 'json' };
import { fleetFor } from './fleet.js';

/** These only follow what clusters do, and a delay would itself do harm: a cluster that is back must lose its taint. */
const NEVER_BRAKED = ['cluster-lease', 'notify', 'take-over'];

/** The function with a brake, if the policy asks for one and the function could change many clusters. */
export function braked(
  fn: HubFunction,
  { rollout: policy, namespace }: { readonly rollout: Policy; readonly namespace: string },
  settings: unknown,
): HubFunction {
  if (!policy.enabled || [...NEVER_BRAKED, ...policy.except].includes(fn.name) || !changesClusters(fn)) return fn;
  return withBrake(fn, { policy, namespace, settings, fleet: fleetFor(fn), version: packageJson.version });
}

/** Checks that the policy excepts only functions of these names. */
export function exceptingOnly(
  names: readonly string[],
): (runtime: { rollout: Policy }, context: z.RefinementCtx) => void {
  return ({ rollout }, context) => {
    for (const name of rollout.except.filter((name) => !names.includes(name))) {
      const message = `there is no function ${name}. ${suggest(name, names)}`;
      context.addIssue({ code: 'custom', path: ['rollout', 'except'], message });
    }
  };
}

function changesClusters({ access, watches }: HubFunction): boolean {
  const hasKeysByCluster = watches.some(
    ({ kind, scope, swept }) =>
      swept && (kind.namespaced ? !scope.namespace : sameKind(kind, ManagedCluster) || sameKind(kind, Namespace)),
  );
  return hasKeysByCluster && access.some(({ verbs }) => verbs.includes('patch') || verbs.includes('delete'));
}
