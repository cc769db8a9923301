// Never run. `npm run lint:package` compiles it, and the examples, against the published types.
import { defineFunction, patch, setConditions } from 'hubfn';
import { Deployment, Lease, LimitRange, NetworkPolicy, Secret } from 'hubfn/kinds';
import { hubAccept, ManagedCluster } from 'hubfn/ocm';
import { Widget } from '../infra/scaffold/widget.js';

declare const deployment: Deployment;
declare const policy: NetworkPolicy;
declare const limits: LimitRange;
declare const lease: Lease;
declare const secret: Secret;
declare const cluster: ManagedCluster;
declare const widget: Widget;

patch(deployment, { spec: { replicas: 2, paused: null } }, '');
// @ts-expect-error a misspelt field
patch(deployment, { spec: { replica: 2 } }, '');
// @ts-expect-error a wrong type
patch(secret, { data: { token: 1 } }, '');
// @ts-expect-error a misspelt field
patch(cluster, { spec: { hubAcceptClient: true } }, '');
setConditions(deployment, [{ type: 'Ready', status: 'True' }], new Date(), '');

patch(policy, { spec: { ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 'http' }, { port: 80 }] }] } }, '');
// @ts-expect-error client-node's name, which the API server does not know
patch(policy, { spec: { ingress: [{ _from: [] }] } }, '');
patch(limits, { spec: { limits: [{ type: 'Container', default: { cpu: '1' } }] } }, '');

lease.spec?.renewTime satisfies string | undefined;
deployment.status?.conditions?.[0].lastUpdateTime satisfies string | undefined;
// @ts-expect-error a time is text
patch(lease, { spec: { renewTime: new Date() } }, '');

patch(widget, { spec: { size: 'large', port: 80, owner: null, values: { any: ['thing'] } } }, '');
// @ts-expect-error not in the CRD's enum
patch(widget, { spec: { size: 'huge' } }, '');

// @ts-expect-error internal
void hubAccept.configure;
defineFunction({
  name: 'typed',
  summary: '',
  for: Widget,
  async plan(key, context) {
    // @ts-expect-error internal
    void context.connect;
    (await context.kube.get(Widget, key))?.status?.ready satisfies boolean | undefined;
    return [];
  },
});
