import type { HubFunction } from '../../../eventing/api/function.js';
import { ConfigMap } from '../../../eventing/kube/kinds.js';
import { objectOf } from '../../../eventing/kube/objects.js';
import type { KubeObject } from '../../../eventing/kube/types.js';
import { PodMonitor, PrometheusRule } from '../kinds.js';
import { labelsFor } from '../labels.js';
import { alertsOf, sharedAlerts } from './alerts.js';
import { dashboard } from './dashboard.js';

/** A pod that wakes only for its tick stays for about 90 s. */
export const SCRAPE_INTERVAL = '15s';
/** By which Grafana's sidecar finds dashboards. */
export const DASHBOARD_LABEL = 'grafana_dashboard';

/** It goes when its function does, which is then no longer missed. */
export function monitoringOf(fn: HubFunction, namespace: string): KubeObject[] {
  const spec = { groups: [alertsOf(fn, namespace)] };
  return [objectOf(PrometheusRule, { namespace, name: `hubfn-${fn.name}` }, { spec })];
}

// The pods are scraped, since a request through a Knative Service would keep it from scaling to zero.
export function sharedMonitoring(namespace: string, port: string): KubeObject[] {
  const metadata = { namespace, name: 'hubfn' };
  const selector = { matchLabels: labelsFor(namespace, 'function') };
  const board = { namespace, name: 'hubfn-dashboard', labels: { [DASHBOARD_LABEL]: '1' } };
  return [
    objectOf(PodMonitor, metadata, { spec: { selector, podMetricsEndpoints: [{ port, interval: SCRAPE_INTERVAL }] } }),
    objectOf(PrometheusRule, metadata, { spec: { groups: [sharedAlerts(namespace)] } }),
    objectOf(ConfigMap, board, { data: { 'hubfn.json': dashboard() } }),
  ];
}
