import * as z from 'zod';
import { type AccessSpec, defineFunction, type KeyMapper, type Reader, type WatchSpec } from 'hubfn';
import { Deployment, Secret, isDnsLabel } from 'hubfn/kinds';
import { Klusterlet } from '../_ocm/klusterlet.js';
import { agentOf, bootstrapConfigOf } from './entries.js';
import { HUB_SECRET, planKlusterlet } from './hubs.js';

// A key is a Klusterlet's name, or a Secret's namespace and name, since an event cannot tell whose Secret it is.
const bySecret: KeyMapper = (secret) => secret;
const byOwnerName: KeyMapper = ({ name }) => ({ name: name.replace(/(-registration)?-agent$/, '') });

const agents = { kind: Deployment, nameSuffix: '-agent' };
const EVERYWHERE = [undefined];

export default defineFunction({
  name: 'multiple-hubs',
  summary: "Reports whether each of a Klusterlet's hubs can be used, and wires its agent where no operator does",
  settings: z.strictObject({
    probeTimeoutSeconds: z.number().positive().max(60).default(5).describe('Time allowed for trying one hub.'),
    wire: z
      .boolean()
      .default(true)
      .describe(
        "Wire the agent's Deployment where that is not done. Off, it only reports status, and may not patch one.",
      ),
    namespaces: z
      .array(z.string().refine(isDnsLabel, 'Not the name of a namespace.'))
      .min(1)
      .optional()
      .describe("The agents' namespaces. Its access to Secrets and Deployments then ends at these."),
  }),
  for: { kind: Klusterlet, events: ['add', 'update'] },
  watches: ({ namespaces = EVERYWHERE }) =>
    namespaces.flatMap((namespace): WatchSpec[] => [
      { ...agents, namespace, events: ['add', 'update'], key: byOwnerName },
      { kind: Secret, namespace, key: bySecret },
    ]),
  access: ({ namespaces = EVERYWHERE, wire }) => [
    { kind: Klusterlet, verbs: ['patch/status'] },
    ...namespaces.flatMap((namespace): AccessSpec[] => [
      { ...agents, namespace, verbs: wire ? ['get', 'patch'] : ['get'] },
      { kind: Secret, namespace, verbs: ['get'] },
    ]),
  ],
  cautions: ({ namespaces, wire }) => [
    'It connects to whichever servers the listed kubeconfigs name.',
    ...(namespaces
      ? []
      : [`Its account may read any Secret${wire ? ' and patch any Deployment' : ''}. Set namespaces to confine it.`]),
    ...(wire
      ? [
          'Where the klusterlet operator runs, leave it running: this then only reports status. Set wire to false there.',
        ]
      : []),
  ],

  async plan({ namespace, name }, run) {
    const klusterlets = namespace
      ? await usersOf(run.kube, namespace, name)
      : [await run.kube.get(Klusterlet, { name })];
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
