import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { objectOf } from 'hubfn';
import { agentGroup, CLUSTER_NAME_LABEL } from '../../../functions/_ocm/cluster.js';
import { CertificateSigningRequest, CLIENT_SIGNER } from '../../../functions/csr-approve/csr.js';

export const GROUP = agentGroup('east');
export const AGENT = `${GROUP}:agent1`;

const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export async function pkcs10({ subject = [{ O: [GROUP] }, { CN: [AGENT] }], algorithm = ECDSA, ...more } = {}) {
  const keys = await crypto.subtle.generateKey(algorithm, false, ['sign', 'verify']);
  return Pkcs10CertificateRequestGenerator.create({ name: subject, keys, signingAlgorithm: algorithm, ...more });
}

/** A renewal by the agent of cluster `east`, unless a part says otherwise. */
export async function csr(name, { request = {}, pem = undefined, spec = {}, metadata = {}, status = undefined } = {}) {
  return objectOf(
    CertificateSigningRequest,
    { name, labels: { [CLUSTER_NAME_LABEL]: 'east' }, ...metadata },
    {
      spec: {
        request: btoa(pem ?? (await pkcs10(request)).toString('pem')),
        signerName: CLIENT_SIGNER,
        usages: ['digital signature', 'key encipherment', 'client auth'],
        username: AGENT,
        groups: [GROUP, 'system:authenticated'],
        ...spec,
      },
      status,
    },
  );
}
