import { Namespace } from 'hubfn/kinds';
import { sameKind } from '../../../eventing/kube/objects.js';
import type { Fleet } from '../../../eventing/replay/report/fleet.js';
import { CLUSTER_NAME_LABEL, ManagedCluster } from '../cluster.js';
import { stateOf } from '../cluster-state.js';

/** The kinds outside a cluster's namespace that go by its name. */
const NAMESAKES = [ManagedCluster.kind, Namespace.kind, 'HostedCluster'];

/** OCM's clusters, as a replay's story tells of them. */
export const CLUSTERS: Fleet = {
  noun: 'cluster',
  kind: ManagedCluster,
  states: [
    { name: 'available', tone: 'good' },
    { name: 'unknown', tone: 'doubtful' },
    { name: 'unavailable', tone: 'bad' },
    { name: 'pending', tone: 'waiting' },
    { name: 'detaching', tone: 'leaving' },
    { name: 'denied', tone: 'off' },
  ],
  stateOf,
  memberOf(ref, labels) {
    if (sameKind(ref, ManagedCluster)) return ref.name;
    const home = NAMESAKES.includes(ref.kind) ? ref.name : ref.namespace;
    // A hosted cluster's agent runs in klusterlet-NAME.
    return labels?.[CLUSTER_NAME_LABEL] ?? home?.replace(/^klusterlet-/, '');
  },
};
