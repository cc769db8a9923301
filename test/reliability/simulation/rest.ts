// What a hub must look like once it has come to rest, worked out without the functions' code.
import { conditionOf, describe, isDeleting, secondsBetween } from 'hubfn';
import { Violation } from '../../../eventing/testing/simulation/scheduler.js';
import { ACCEPTED, AVAILABLE } from '../../../functions/_ocm/cluster.js';
import { CLUSTERS, viewOf } from './view.js';

const WORKS = {
  applicationManager: 'appmgr',
  certPolicyController: 'certpolicyctrl',
  iamPolicyController: 'iampolicyctrl',
  policyController: 'policyctrl',
  searchCollector: 'search',
};

export function checkRest(world) {
  const objects = world.hub.objects();
  for (const name of CLUSTERS) {
    const named = (kind, namespace = name) =>
      objects.filter((o) => o.kind === kind && o.metadata.namespace === namespace).map((o) => o.metadata.name);
    const view = viewOf(world, name);
    const claims = {
      ...accessClaims(world, view, named),
      ...leaseClaims(world, view),
      ...addonClaims(world, view, named),
      'its hosted kubeconfig is back': named('Secret', `klusterlet-${name}`).length === 1,
    };
    const [failed] = Object.entries(claims).find(([, holds]) => !holds) ?? [];
    if (failed) throw new Violation(`at rest, it should be true of ${name} that ${failed}`);
  }
}

export function checkNothingIsStuck({ hub }) {
  const stuck = hub.objects().find((o) => /^(ManagedCluster|KlusterletAddonConfig)$/.test(o.kind) && isDeleting(o));
  if (stuck) throw new Violation(`${describe(stuck)} is never released`);
}

function accessClaims({ invariants }, { cluster, accepted, role, binding, registration, workBinding, lease }, named) {
  if (accepted) {
    return {
      'it has its access and its lease': role && binding && registration && workBinding && lease,
      'its role is no wider than it should be': !JSON.stringify(role?.rules ?? []).includes('*'),
      'it is told so': conditionOf(cluster, ACCEPTED)?.status === 'True',
    };
  }
  const denied = invariants.wasAccepted(cluster) && !isDeleting(cluster);
  const readsOnly = role?.rules.every(({ verbs }) => verbs.every((verb) => ['get', 'list', 'watch'].includes(verb)));
  return {
    'it has no access, but to read of its denial': !registration && (!(role ?? binding) || (denied && readsOnly)),
    "its add-ons' agents have no access":
      !cluster || cluster.spec.hubAcceptsClient || !named('RoleBinding').some((name) => name.endsWith('-v2')),
    'its work binding lasts only as long as its works':
      !workBinding || (isDeleting(workBinding) && named('ManifestWork').length > 0),
  };
}

function leaseClaims({ now }, { cluster, lease, responsive }) {
  if (!lease || !conditionOf(cluster, ACCEPTED) || isDeleting(cluster)) return {};
  const available = conditionOf(cluster, AVAILABLE)?.status;
  const tainted = cluster.spec.taints?.some(({ key }) => key.endsWith('/unreachable')) ?? false;
  // A lease that a predecessor left counts from this cluster's acceptance.
  const isInherited = secondsBetween(lease.spec.renewTime, cluster.metadata.creationTimestamp) > 0;
  const heardAt = isInherited ? conditionOf(cluster, ACCEPTED).lastTransitionTime : lease.spec.renewTime;
  return {
    'an expired lease shows': secondsBetween(heardAt, now) < 300 || available === 'Unknown',
    'a live agent shows': !responsive || available === 'True',
    'it is tainted unless it is available': tainted === (available !== 'True'),
  };
}

function addonClaims({ functions }, { name, cluster, config, responsive }, named) {
  if (!responsive || !config || isDeleting(config) || config.metadata.annotations?.['klusterletaddonconfig-pause'])
    return {};
  const isOn = (addon) => config.spec[addon]?.enabled === true;
  const parts = [
    'crds',
    'operator',
    'workmgr',
    ...Object.keys(WORKS)
      .filter(isOn)
      .map((addon) => WORKS[addon]),
  ];
  const wanted = parts.map((part) => `${name}-klusterlet-addon-${part}`).sort();
  const renders = functions.some((fn) => fn.name === 'addon-render');
  return {
    'its works follow its switches':
      !renders || String(named('ManifestWork').filter((w) => w !== 'app')) === String(wanted),
    'its add-ons follow its switches':
      named('ManagedClusterAddOn').includes('search-collector') === isOn('searchCollector'),
    'its GRC label follows its switch':
      (cluster.metadata.labels?.['policycontroller.addon.open-cluster-management.io'] === 'true') ===
      isOn('policyController'),
  };
}
