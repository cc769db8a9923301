import * as z from 'zod';
import {
  byName,
  defineFunction,
  isDnsLabel,
  type KeyOf,
  may,
  on,
  READ,
  type Reader,
  refTo,
  Secret,
} from '../../eventing/api/index.js';
import { Klusterlet } from '../_ocm/klusterlet.js';
import { agentOf, bootstrapConfigOf } from './entries.js';
import { HUB_SECRET, planKlusterlet } from './hubs.js';
import { Deployment } from './wiring.js';

// A key is a Klusterlet's name, or a Secret's namespace and name, since an event cannot tell whose Secret it is.
const bySecret: KeyOf = ({ namespace = '', name }) => `${namespace}/${name}`;
const byOwnerName: KeyOf = ({ name }) => name.replace(/(-registration)?-agent$/, '');

const agents = { nameSuffix: '-agent' };
const EVERYWHERE = [undefined];

export default defineFunction({
  name: 'multiple-hubs',
  summary: "Wires a Klusterlet's agent to several hubs, and reports whether each of them can be used",
  settings: z.strictObject({
    probeTimeoutSeconds: z.number().positive().max(60).default(5).describe('Time allowed for trying one hub.'),
    namespaces: z
      .array(z.string().refine(isDnsLabel, 'Not the name of a namespace.'))
      .min(1)
      .optional()
      .describe("The agents' namespaces. Its access to Secrets and Deployments then ends at these."),
  }),
  watches: ({ namespaces = EVERYWHERE }) => [
    on(Klusterlet, byName, { verbs: ['add', 'update'] }),
    ...namespaces.flatMap((namespace) => [
      on(Deployment, byOwnerName, { ...agents, namespace, verbs: ['add', 'update'], swept: false }),
      on(Secret, bySecret, { namespace, swept: false }),
    ]),
  ],
  access: ({ namespaces = EVERYWHERE }) => [
    may(Klusterlet, [...READ, 'patch/status']),
    ...namespaces.flatMap((namespace) => [
      may(Deployment, ['get', 'patch'], { ...agents, namespace }),
      may(Secret, ['get'], { namespace }),
    ]),
  ],
  cautions: ({ namespaces }) => [
    'It connects to whichever servers the listed kubeconfigs name.',
    ...(namespaces ? [] : ['Its account may read any Secret and patch any Deployment. Set namespaces to confine it.']),
  ],
  subject: (key) => (key.includes('/') ? undefined : refTo(Klusterlet, { name: key })),

  async plan(key, run) {
    const [first = '', name] = key.split('/');
    const klusterlets =
      name === undefined ? [await run.kube.get(Klusterlet, { name: first })] : await usersOf(run.kube, first, name);
    return Promise.all(klusterlets.filter((found) => found !== undefined).map((found) => planKlusterlet(found, run)));
  },
});

async function usersOf(kube: Reader, namespace: string, secret: string): Promise<Klusterlet[]> {
  // The CRD demands this prefix of spec.namespace. Any other namespace can only be a hosted Klusterlet's, by its name.
  const only = namespace.startsWith('open-cluster-management-') ? {} : { name: namespace };
  return (await kube.list(Klusterlet, only)).filter(
    (klusterlet) =>
      agentOf(klusterlet).namespace === namespace &&
      [HUB_SECRET, ...bootstrapConfigOf(klusterlet).listed].includes(secret),
  );
}
