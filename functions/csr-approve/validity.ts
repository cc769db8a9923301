import { agentGroup } from '../_ocm/cluster.js';
import { CLIENT_SIGNER, type Csr, quoted } from './csr.js';
import type { Pkcs10 } from './pkcs10.js';

const CLIENT_AUTH = 'client auth';
const CLIENT_USAGES = [CLIENT_AUTH, 'digital signature', 'key encipherment'];
const ALL_AGENTS_GROUP = agentGroup('managed-clusters');
// Kubernetes takes the user from CN and the groups from O. It gives the other four no meaning.
const SUBJECT_ATTRIBUTES = ['CN', 'O', 'OU', 'C', 'ST', 'L'];

export type Validity = { readonly commonName: string } | { readonly objection: string };

/** Whether this asks for a client certificate for an agent of `cluster`, and for nothing more. */
export async function checkValidity({ spec }: Csr, cluster: string): Promise<Validity> {
  if (spec.signerName !== CLIENT_SIGNER) {
    return { objection: `its signer is ${quoted([spec.signerName])}, not ${CLIENT_SIGNER}` };
  }
  const usages = spec.usages ?? [];
  if (!usages.includes(CLIENT_AUTH) || usages.some((usage) => !CLIENT_USAGES.includes(usage))) {
    return { objection: `its usages (${quoted(usages)}) are not those of a client certificate` };
  }

  // Most runs find nothing pending, and should not pay for loading the X.509 library.
  const { readPkcs10 } = await import('./pkcs10.js');
  const request = await readPkcs10(spec.request);
  if (!request) return { objection: 'spec.request is not one certificate request in PEM' };
  if (!request.signedByItsKey) return { objection: 'its signature does not verify against its own key' };
  if (request.extras.length > 0) {
    return { objection: `it asks for more than a client certificate: ${request.extras.slice(0, 5).join(', ')}` };
  }
  return checkSubject(request.subject, agentGroup(cluster));
}

function checkSubject(subject: Pkcs10['subject'], group: string): Validity {
  const valuesOf = (wanted: string) => subject.filter(({ type }) => type === wanted).map(({ value }) => value);

  const others = subject.map(({ type }) => type).filter((type) => !SUBJECT_ATTRIBUTES.includes(type));
  if (others.length > 0) return { objection: `its subject has further attributes: ${quoted(others)}` };

  const organizations = valuesOf('O').filter((organization) => organization !== ALL_AGENTS_GROUP);
  if (organizations.length === 0 || organizations.some((organization) => organization !== group)) {
    return { objection: `its organization must be ${group} alone, and is ${quoted(valuesOf('O'))}` };
  }

  const [commonName = '', ...further] = valuesOf('CN');
  const agent = commonName.startsWith(`${group}:`) ? commonName.slice(group.length + 1) : '';
  if (agent === '' || agent.includes(':') || further.length > 0) {
    return { objection: `its common name must be ${group}:<agent>, and is ${quoted(valuesOf('CN'))}` };
  }
  return { commonName };
}
