import { addFinalizers, andThen, defineFunction, ensure, isDeleting, matchesSelector, objectOf } from 'hubfn';
import { remove, removeFinalizers, waitFor, warn } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { isAccepted, ManagedCluster } from 'hubfn/ocm';

const FINALIZER = 'example.com/cluster-secret';
const ORIGINAL = { namespace: 'platform', name: 'registry-login' };
const OURS = { 'app.kubernetes.io/managed-by': 'cluster-secret' };

export default defineFunction({
  name: 'cluster-secret',
  summary: 'Gives each accepted cluster a copy of the registry login, and takes it back at its detach',
  for: ManagedCluster,
  // A copy lies in its cluster's namespace, which tells its key. A new original concerns every cluster.
  owns: [{ kind: Secret, name: 'registry', selector: { matchLabels: OURS } }],
  watches: [{ kind: Secret, ...ORIGINAL, key: 'all' }],
  access: [{ kind: ManagedCluster, verbs: ['patch'] }],

  async plan({ name }, { kube }) {
    const cluster = await kube.get(ManagedCluster, { name });
    const place = { namespace: name, name: 'registry' };
    const copy = await kube.get(Secret, place);
    const isOurs = !copy || matchesSelector(copy, { matchLabels: OURS });

    if (!cluster || isDeleting(cluster) || !isAccepted(cluster)) {
      const removal = isOurs ? remove(copy, 'its cluster is not accepted, or is leaving') : undefined;
      return [removal, andThen, removeFinalizers(cluster, [FINALIZER], 'its Secret is gone')];
    }
    if (!isOurs) return [warn(`Secret ${name}/registry is someone else's, and is left alone`)];

    const original = await kube.get(Secret, ORIGINAL);
    if (!original) return [waitFor('Secret platform/registry-login')];
    const wanted = objectOf(Secret, { ...place, labels: OURS }, { type: original.type, data: original.data });
    return [
      // The finalizer goes first, so that no cluster can leave with a copy behind it.
      addFinalizers(cluster, [FINALIZER], 'it is to get a Secret'),
      andThen,
      ensure(copy, wanted, 'the registry login', { prune: true }),
    ];
  },
});
