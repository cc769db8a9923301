import * as z from 'zod';
import { defineFunction, describe, note } from 'hubfn';
import { isDnsLabel } from 'hubfn/kinds';
import { ACCEPTED, CLUSTER_NAME_LABEL, FOR_A_CLUSTER, ManagedCluster } from '../_ocm/cluster.js';
import { CertificateSigningRequest, CLIENT_SIGNER, isPending } from './csr.js';
import { decide } from './decision.js';

export default defineFunction({
  name: 'csr-approve',
  summary: "Approves agents' certificate renewals, and first requests from listed bootstrap users",
  settings: z.strictObject({
    bootstrapUsers: z
      .array(z.string().min(1))
      .default([])
      .describe("Users whose request for a new cluster's first certificate is approved."),
  }),
  for: { kind: CertificateSigningRequest, selector: FOR_A_CLUSTER, events: ['add', 'update'] },
  // A cluster's name does not tell those of its requests.
  watches: [
    {
      kind: ManagedCluster,
      events: ['add', 'update'],
      fields: ['spec.hubAcceptsClient', `status.conditions[${ACCEPTED}]`],
      key: 'self',
    },
  ],
  access: [{ kind: CertificateSigningRequest, verbs: ['get', 'list', 'patch/approval'] }],
  grants: [
    { apiGroups: ['certificates.k8s.io'], resources: ['signers'], resourceNames: [CLIENT_SIGNER], verbs: ['approve'] },
  ],
  cautions: ({ bootstrapUsers }) => [
    `Its account may approve any request to ${CLIENT_SIGNER}: RBAC cannot narrow that to agents.`,
    ...bootstrapUsers.map((user) => `${user} gets a certificate for any accepted cluster that has not yet joined.`),
  ],

  async plan({ kind, name }, { kube, settings, now }) {
    if (kind === ManagedCluster.kind) {
      if (!isDnsLabel(name)) return [];
      const selector = { matchLabels: { [CLUSTER_NAME_LABEL]: name } };
      const requests = await kube.list(CertificateSigningRequest, { selector });
      return Promise.all(requests.filter(isPending).map((csr) => decide(kube, csr, settings.bootstrapUsers, now)));
    }
    const csr = await kube.get(CertificateSigningRequest, { name });
    if (!csr) return [];
    if (!isPending(csr)) return [note(`${describe(csr)} is no longer pending`)];
    return decide(kube, csr, settings.bootstrapUsers, now);
  },
});
