import { defineFunction, setLabels, waitFor } from 'hubfn';
import { Namespace } from 'hubfn/kinds';
import { ManagedCluster } from 'hubfn/ocm';

export default defineFunction({
  name: 'team-label',
  summary: "Copies a cluster's team label to its namespace",
  for: ManagedCluster,
  // A cluster's namespace has the cluster's name, so a change to either runs the same key.
  watches: [Namespace],
  access: [{ kind: Namespace, verbs: ['patch'] }],

  async plan({ name }, { kube }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster) return [];
    const namespace = await kube.get(Namespace, { name });
    if (!namespace) return [waitFor('its namespace')];
    return [setLabels(namespace, { team: cluster.metadata.labels?.team ?? null }, "its cluster's team")];
  },
});
