import type { HubFunction } from '../../../eventing/api/function.js';
import { toYaml } from '../../../eventing/support/yaml.js';
import { type Files, HEADER } from '../kustomize.js';
import { labelsFor } from '../labels.js';
import { PORT } from '../workload.js';
import { alertsOf, sharedAlerts } from './alerts.js';
import { dashboard } from './dashboard.js';
import { SCRAPE_INTERVAL } from './objects.js';

/** The same monitoring for a Prometheus and a Grafana that are configured by files. */
export function monitoringFiles(functions: readonly HubFunction[], namespace: string): Files {
  const groups = [sharedAlerts(namespace), ...functions.map((fn) => alertsOf(fn, namespace))];
  const label = Object.entries(labelsFor(namespace, 'function')).map((pair) => pair.join('='));
  const meta = (name: string) => [`__meta_kubernetes_${name}`];
  const job = {
    job_name: `hubfn-${namespace}`,
    scrape_interval: SCRAPE_INTERVAL,
    kubernetes_sd_configs: [
      { role: 'pod', namespaces: { names: [namespace] }, selectors: [{ role: 'pod', label: label.join() }] },
    ],
    relabel_configs: [
      { source_labels: meta('pod_container_port_number'), regex: `${PORT}`, action: 'keep' },
      { source_labels: meta('namespace'), target_label: 'namespace' },
      { source_labels: meta('pod_name'), target_label: 'pod' },
    ],
  };
  return {
    'rules.yaml': HEADER + toYaml({ groups }),
    'prometheus.yaml': HEADER + toYaml({ rule_files: ['rules.yaml'], scrape_configs: [job] }),
    'dashboard.json': dashboard(),
  };
}
