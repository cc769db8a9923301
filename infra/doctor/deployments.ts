import type { Deployment } from 'hubfn/kinds';
import { fail, type Finding, ok, warn } from './finding.js';

/** Whether a function's plain Deployment runs. */
export function checkDeployment({ metadata, spec, status }: Deployment, dryRun: boolean): Finding {
  const { namespace = '', name, generation = 0 } = metadata;
  const { availableReplicas = 0, updatedReplicas = 0, observedGeneration = 0 } = status ?? {};
  const wanted = spec?.replicas ?? 1;
  const advice = `See: kubectl -n ${namespace} describe deployment ${name}`;
  const pods = `Deployment ${name} has ${availableReplicas} of ${wanted} pods available`;
  if (availableReplicas === 0) return fail(pods, advice);
  if (availableReplicas < wanted) return warn(pods, advice);
  if (observedGeneration < generation || updatedReplicas < wanted || (status?.replicas ?? 0) > updatedReplicas) {
    return warn(`Deployment ${name} still runs an earlier version`, advice);
  }
  return ok(`${name}${dryRun ? ' (dry run)' : ''}: its Deployment is ready`);
}
