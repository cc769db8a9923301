import { objectOf, secondsAfter, timestamp } from 'hubfn';
import { Lease, microTimestamp, Namespace } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../functions/_ocm/work.js';

export const NOW = new Date('2030-01-01T12:00:00Z');

export const ago = (seconds, now = NOW) => secondsAfter(now, -seconds);

/** Metadata of an object whose deletion has begun. */
export const deleting = (...finalizers) => ({ deletionTimestamp: timestamp(ago(1)), finalizers });

export const condition = (type, status, reason = 'Reported', since = ago(3600)) => ({
  type,
  status,
  reason,
  message: reason,
  lastTransitionTime: timestamp(since),
});

export const namespace = (name, metadata = {}) => objectOf(Namespace, { name, ...metadata });

export const cluster = (name, { metadata = {}, spec = {}, conditions = undefined, status = {} } = {}) =>
  objectOf(
    ManagedCluster,
    { name, ...metadata },
    { spec: { hubAcceptsClient: true, ...spec }, status: { ...status, ...(conditions && { conditions }) } },
  );

/** Accepted, and reported available by its agent. */
export const onlineCluster = (name, parts = {}) =>
  cluster(name, { conditions: [condition(ACCEPTED, 'True'), condition(AVAILABLE, 'True')], ...parts });

/** A lease that the agent last renewed at `hubTime`, writing `agentTime` into it. */
export const lease = (name, hubTime, agentTime = hubTime) =>
  objectOf(
    Lease,
    {
      namespace: name,
      name: CLUSTER_LEASE,
      creationTimestamp: '2020-01-01T00:00:00Z',
      managedFields: [{ manager: 'agent', time: timestamp(hubTime), fieldsV1: { 'f:spec': { 'f:renewTime': {} } } }],
    },
    { spec: { holderIdentity: CLUSTER_LEASE, renewTime: microTimestamp(agentTime) } },
  );

export const addonConfig = (name, enabled = [], { metadata = {}, spec = {} } = {}) =>
  objectOf(
    KlusterletAddonConfig,
    { namespace: name, name, ...metadata },
    { spec: { ...Object.fromEntries(enabled.map((addon) => [addon, { enabled: true }])), ...spec } },
  );

export const addon = (namespace, name, { metadata = {}, available = undefined } = {}) =>
  objectOf(
    ManagedClusterAddOn,
    { namespace, name, ...metadata },
    { spec: {}, ...(available && { status: { conditions: [condition('Available', available)] } }) },
  );

export const work = (namespace, name, metadata = {}) =>
  objectOf(ManifestWork, { namespace, name, ...metadata }, { spec: {} });
