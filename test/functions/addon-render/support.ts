import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { ManifestWork, WORK_CLEANUP_FINALIZER } from '../../../functions/_ocm/work.js';
import addonRender from '../../../functions/addon-render/index.js';
import { imageManifest, inEast, namesOf } from '../../support/addons.js';
import { addonConfig, condition, namespace, onlineCluster } from '../../support/fixtures.js';
import { memoryHub, run } from '../../support/memory.js';

export const ALL = [
  'applicationManager',
  'certPolicyController',
  'iamPolicyController',
  'policyController',
  'searchCollector',
];

export const workName = (part) => inEast(`east-klusterlet-addon-${part}`);
export const worksIn = async (kube) => (await namesOf(kube, ManifestWork)).map((name) => name.split('-').at(-1));
export const manifestsOf = async (kube, part) => (await kube.get(ManifestWork, workName(part))).spec.workload.manifests;

export const pullSecret = (namespace, name, type = 'kubernetes.io/dockerconfigjson') =>
  objectOf(Secret, { namespace, name }, { type, data: { '.dockerconfigjson': btoa(`{"from":"${name}"}`) } });

export const freshHub = ({
  cluster = onlineCluster('east'),
  config = addonConfig(cluster.metadata.name, ['searchCollector']),
  manifests = [imageManifest()],
  others = [],
} = {}) => memoryHub([namespace(cluster.metadata.name), cluster, config, ...manifests, ...others]);

/** Does what the work agent does: holds each work, and reports it applied and available. */
export async function applyWorks(kube) {
  const conditions = [condition('Applied', 'True'), condition('Available', 'True')];
  for (const { metadata, spec } of await kube.list(ManifestWork)) {
    const status = { conditions, resourceStatus: { manifests: spec.workload.manifests.map(() => ({ conditions })) } };
    await kube.patch(ManifestWork, metadata, { metadata: { finalizers: [WORK_CLEANUP_FINALIZER] } });
    await kube.patch(ManifestWork, metadata, { status }, { subresource: 'status' });
  }
}

export async function releaseWorks(kube, ...parts) {
  for (const part of parts) await kube.patch(ManifestWork, workName(part), { metadata: { finalizers: null } });
}

/** A hub whose cluster has all its works, applied by its agent. */
export async function installedHub({ settings = {}, key = 'east', ...parts } = {}) {
  const hub = freshHub(parts);
  for (let round = 0; round < 3; round++) {
    await run(addonRender, key, hub, { settings });
    await applyWorks(hub);
  }
  return hub;
}

export async function editManifests(kube, part, edit) {
  const manifests = structuredClone(await manifestsOf(kube, part));
  edit(manifests);
  await kube.patch(ManifestWork, workName(part), { spec: { workload: { manifests } } });
}

export const scaleOperatorToZero = (kube) =>
  editManifests(kube, 'operator', (manifests) => (manifests.at(-1).spec.replicas = 0));
