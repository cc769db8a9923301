import { objectOf } from 'hubfn';
import { Deployment, Secret } from 'hubfn/kinds';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';

export const AGENT_NAMESPACE = 'open-cluster-management-agent';
export const K = { name: 'klusterlet' };
export const AGENT = { namespace: AGENT_NAMESPACE, name: 'klusterlet-registration-agent' };

export const listing = (names, more = {}) => ({
  type: 'LocalSecrets',
  localSecretsConfig: { kubeConfigSecrets: names.map((name) => ({ name })), ...more },
});

export const klusterlet = (names, { spec = {}, registration = {}, status = undefined } = {}) =>
  objectOf(Klusterlet, K, {
    spec: {
      clusterName: 'east',
      registrationConfiguration: {
        featureGates: [{ feature: 'MultipleHubs', mode: 'Enable' }],
        bootstrapKubeConfigs: listing(names),
        ...registration,
      },
      ...spec,
    },
    status,
  });

export const kubeconfig = (cluster, user = { token: 'hunter2' }) => ({
  'current-context': 'hub',
  contexts: [{ name: 'hub', context: { cluster: 'hub', user: 'bootstrap' } }],
  clusters: [{ name: 'hub', cluster }],
  users: [{ name: 'bootstrap', user }],
});

export const secret = (name, config = kubeconfig({ server: `https://${name}.example:6443` }), data = {}) =>
  objectOf(
    Secret,
    { namespace: AGENT_NAMESPACE, name },
    { data: { kubeconfig: btoa(typeof config === 'string' ? config : JSON.stringify(config)), ...data } },
  );

export const mount = (name, folder = name) => ({ name, mountPath: `/spoke/${folder}`, readOnly: true });
export const volume = (name, secretName = name) => ({ name, secret: { secretName } });

/** The agent as the operator deploys it with the gate off, unless a part says otherwise. */
export function deployment({
  metadata = AGENT,
  container = 'registration-controller',
  args = ['agent', '--bootstrap-kubeconfig=/spoke/bootstrap/kubeconfig'],
  volumeMounts = [mount('bootstrap-secret', 'bootstrap'), mount('hub-kubeconfig')],
  volumes = [volume('bootstrap-secret', 'bootstrap-hub-kubeconfig'), { name: 'hub-kubeconfig', emptyDir: {} }],
  sidecars = [],
} = {}) {
  const labels = { app: 'agent' };
  const containers = [...sidecars, { name: container, image: 'registry.example/agent', args, volumeMounts }];
  return objectOf(Deployment, metadata, {
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers, volumes } } },
  });
}

export const conditionsIn = async (kube) => (await kube.get(Klusterlet, K)).status?.conditions ?? [];

/** Such as `{ hub1: 'False HubUnreachable', BootstrapHubsDegraded: 'True NoHubUsable' }`. */
export const statusIn = async (kube) =>
  Object.fromEntries(
    (await conditionsIn(kube)).map(({ type, status, reason }) => [
      type.replace('BootstrapKubeConfig.', ''),
      `${status} ${reason}`,
    ]),
  );
