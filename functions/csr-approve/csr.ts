import * as z from 'zod';
import { defineKind, isDeleting, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

export const CertificateSigningRequest = defineKind({
  apiVersion: 'certificates.k8s.io/v1',
  kind: 'CertificateSigningRequest',
  plural: 'certificatesigningrequests',
  namespaced: false,
  hasStatus: true,
  fields: {
    spec: z.object({
      request: z.string(),
      signerName: z.string(),
      usages: z.array(z.string()).nullish(),
      username: z.string().optional(),
      groups: z.array(z.string()).nullish(),
    }),
    status: z.object({ conditions }).optional(),
  },
});
export type Csr = ObjectOf<typeof CertificateSigningRequest>;

export const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client';

export function isPending(csr: Csr): boolean {
  const decided = csr.status?.conditions?.some(({ type }) => ['Approved', 'Denied', 'Failed'].includes(type));
  return !decided && !isDeleting(csr);
}

/** A requester's text, fit for a message. */
export function quoted(texts: readonly string[]): string {
  return (
    texts
      .map((text) => JSON.stringify(text))
      .join(', ')
      .slice(0, 300) || 'none'
  );
}
