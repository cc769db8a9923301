import { objectOf } from 'hubfn';
import { Deployment } from 'hubfn/kinds';

export const LOCK = { namespace: 'open-cluster-management-hub', name: 'registration-controller-lock' };
export const ADDONS_LOCK = { namespace: 'open-cluster-management', name: 'klusterlet-addon-controller-lock' };
export const REGISTRATION = { namespace: LOCK.namespace, name: 'cluster-manager-registration-controller' };
export const HUBFN = 'hubfn-take-over_hubfn';

export function goDeployment(args = [], name = REGISTRATION) {
  const labels = { app: 'hub' };
  const containers = [
    { name: 'sidecar', image: 'sidecar', args: ['--unrelated'] },
    { name: 'hub-registration-controller', image: 'hub', args: ['/registration', 'controller', ...args] },
  ];
  const template = { metadata: { labels }, spec: { containers } };
  return objectOf(Deployment, name, { spec: { selector: { matchLabels: labels }, template } });
}
