import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { objectOf } from 'hubfn';
import { Credentials } from '../../../eventing/kube/client/credentials.js';
import { loadKubeConfig } from '../../../eventing/kube/client/kubeconfig.js';
import { LiveClient } from '../../../eventing/kube/client/live-client.js';
import { Transport } from '../../../eventing/kube/client/transport.js';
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

// The server fills in a request's user and groups from whoever creates it.
export async function actingAsAgent(t, { server, kubeconfig }) {
  const config = await loadKubeConfig({ kubeconfig });
  const credentials = new Credentials(async () => config);
  const current = credentials.current.bind(credentials);
  credentials.current = async () => {
    const connection = await current();
    const headers = {
      ...connection.headers,
      'impersonate-user': AGENT,
      'impersonate-group': [GROUP, 'system:masters'],
    };
    return { ...connection, headers };
  };
  const client = new LiveClient(server.url, new Transport(credentials));
  t.teardown(() => client.close());
  return client;
}
