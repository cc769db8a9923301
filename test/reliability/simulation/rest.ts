// What a hub must look like once it has come to rest, worked out without the functions' code.
import { conditionOf, describe, isDeleting, secondsBetween } from 'hubfn';
import { ACCEPTED, AVAILABLE } from '../../../functions/_ocm/cluster.js';
import { Violation } from './invariants.js';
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
    'its work binding lasts only as long as its works':
      !workBinding || (isDeleting(workBinding) && named('ManifestWork').length > 0),
  };
}

function leaseClaims({ now }, { cluster, lease, responsive }) {
  if (!lease || !conditionOf(cluster, ACCEPTED) || isDeleting(cluster)) return {};
  const available = conditionOf(cluster, AVAILABLE)?.status;
  const tainted = cluster.spec.taints?.some(({ key }) => key.endsWith('/unreachable')) ?? false;
  return {
    'an expired lease shows': secondsBetween(lease.spec.renewTime, now) < 300 || available === 'Unknown',
    'a live agent shows': !responsive || available === 'True',
    'it is tainted unless it is available': tainted === (available !== 'True'),
  };
}

function addonClaims({ services }, { name, cluster, config, responsive }, named) {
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
  const renders = services.some(({ fn }) => fn.name === 'addon-render');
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

/** These tell when and how often an object was written, and not what it holds. */
const INCIDENTAL = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'lastTransitionTime'];
/** In these lists, order tells only who came first. */
const UNORDERED = ['finalizers', 'conditions', 'taints'];

/** The whole hub, by object, in the form in which two are compared. */
export function comparable({ hub }) {
  const plain = (value, field) => {
    if (field === 'deletionTimestamp') return true;
    if (Array.isArray(value)) {
      const items = value.map((item) => plain(item));
      const keyOf = (item) => item.type ?? item.key ?? item;
      return UNORDERED.includes(field) ? items.sort((a, b) => keyOf(a).localeCompare(keyOf(b))) : items;
    }
    if (typeof value !== 'object') return value;
    const entries = Object.entries(value).map(([field, item]) => [field, plain(item, field)]);
    return Object.fromEntries(entries.filter(([field, item]) => !INCIDENTAL.includes(field) && !isEmpty(item)));
  };
  return new Map(hub.objects().map((object) => [describe(object), plain(object)]));
}

// An API server drops a map or list of metadata once its last entry has gone.
const isEmpty = (value) => typeof value === 'object' && Object.keys(value).length === 0;
