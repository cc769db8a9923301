import { andThen, conditionOf, defineFunction, emit, setAnnotations } from 'hubfn';
import { JOINED, ManagedCluster } from 'hubfn/ocm';

const CLUSTER_JOINED = 'com.example.inventory.cluster-joined';

export default defineFunction({
  name: 'inventory',
  summary: 'Tells the inventory when a cluster joins',
  for: ManagedCluster,
  access: [{ kind: ManagedCluster, verbs: ['patch'] }],
  emits: [CLUSTER_JOINED],

  async plan({ name }, { kube }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster || conditionOf(cluster, JOINED)?.status !== 'True') return [];

    const data = { name, kubernetes: cluster.status?.version?.kubernetes };
    return [
      emit(cluster, { type: CLUSTER_JOINED, data }, 'it has joined'),
      // The annotation is the record of the event, which is sent only while that is still to be written.
      andThen,
      setAnnotations(cluster, { 'example.com/in-inventory': 'true' }, 'the inventory has been told'),
    ];
  },
});
