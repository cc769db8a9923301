import * as z from 'zod';
import {
  byName,
  defineFunction,
  describe,
  isDnsLabel,
  type KeyOf,
  may,
  note,
  type ObjectRef,
  on,
  READ,
  refTo,
} from '../../eventing/api/index.js';
import { CLUSTER_NAME_LABEL, clusterRef, ManagedCluster } from '../_ocm/cluster.js';
import { CertificateSigningRequest, CLIENT_SIGNER, isPending } from './csr.js';
import { decide } from './decision.js';

// A key is a request's name, or stands for all the requests of one cluster. No object's name holds a slash.
const CLUSTER_KEY = `${ManagedCluster.kind}/`;
const byCluster: KeyOf = ({ name }) => (isDnsLabel(name) ? CLUSTER_KEY + name : undefined);

function subjectOf(key: string): ObjectRef {
  if (key.startsWith(CLUSTER_KEY)) return clusterRef(key.slice(CLUSTER_KEY.length));
  return refTo(CertificateSigningRequest, { name: key });
}

export default defineFunction({
  name: 'csr-approve',
  summary: "Approves agents' certificate renewals, and first requests from listed bootstrap users",
  settings: z.strictObject({
    bootstrapUsers: z
      .array(z.string().min(1))
      .default([])
      .describe("Users whose request for a new cluster's first certificate is approved."),
  }),
  watches: [
    on(CertificateSigningRequest, byName, { labels: { [CLUSTER_NAME_LABEL]: true }, verbs: ['add', 'update'] }),
    on(ManagedCluster, byCluster, { verbs: ['add', 'update'], swept: false }),
  ],
  access: [may(CertificateSigningRequest, [...READ, 'patch/approval']), may(ManagedCluster, READ)],
  grants: [
    { apiGroups: ['certificates.k8s.io'], resources: ['signers'], resourceNames: [CLIENT_SIGNER], verbs: ['approve'] },
  ],
  cautions: ({ bootstrapUsers }) => [
    `Its account may approve any request to ${CLIENT_SIGNER}: RBAC cannot narrow that to agents.`,
    ...bootstrapUsers.map((user) => `${user} gets a certificate for any cluster that has not yet joined.`),
  ],
  subject: subjectOf,

  async plan(key, { kube, settings, now }) {
    const { kind, name } = subjectOf(key);
    if (kind === ManagedCluster.kind) {
      const requests = await kube.list(CertificateSigningRequest, { labels: { [CLUSTER_NAME_LABEL]: name } });
      return Promise.all(requests.filter(isPending).map((csr) => decide(kube, csr, settings.bootstrapUsers, now)));
    }
    const csr = await kube.get(CertificateSigningRequest, { name });
    if (!csr) return [];
    if (!isPending(csr)) return [note(`${describe(csr)} is no longer pending`)];
    return decide(kube, csr, settings.bootstrapUsers, now);
  },
});
