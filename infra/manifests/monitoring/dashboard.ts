import { GENERATED } from '../kustomize.js';

interface Panel {
  readonly title: string;
  readonly description: string;
  /** `%` stands for the choice of installation. */
  readonly expr: string;
  readonly legend: string;
  readonly unit?: string;
  readonly stacked?: boolean;
}

// Gauges are read over some minutes, to bridge the time for which a pod has scaled to zero.
const PANELS: readonly Panel[] = [
  {
    title: 'Clusters by state',
    description: "From cluster-lease's last sweep.",
    expr: 'max by (state) (hubfn_clusters{%})',
    legend: '{{state}}',
    stacked: true,
  },
  {
    title: 'Time since the last good sweep',
    description: "It should fall back to zero at each of a function's ticks.",
    expr: 'time() - max by (function) (max_over_time(hubfn_last_good_sweep_timestamp_seconds{%}[1h]))',
    legend: '{{function}}',
    unit: 's',
  },
  {
    title: 'Writes',
    description: 'A converged hub has none. Those that are held tell of a fight.',
    expr: 'sum by (function, result) (rate(hubfn_writes_total{%}[5m]))',
    legend: '{{function}} {{result}}',
    unit: 'ops',
  },
  {
    title: 'Errors',
    description: 'Those that failed need a person.',
    expr: 'sum by (function, result) (rate(hubfn_errors_total{%}[5m]))',
    legend: '{{function}} {{result}}',
    unit: 'ops',
  },
  {
    title: 'Clusters in rollouts',
    description: 'Those that a fleet-wide change has reached, and those that still wait for it.',
    expr: 'max by (function, status) (last_over_time(hubfn_rollout_clusters{%}[6m]))',
    legend: '{{function}} {{status}}',
  },
  {
    title: 'Keys mended by sweeps',
    description: 'Each is a lost event or an expiry.',
    expr: 'sum by (function) (increase(hubfn_sweep_mended_keys_total{%}[10m]))',
    legend: '{{function}}',
  },
  {
    title: 'Time per run, 95th percentile',
    description: 'Without the wait in the queue.',
    expr: 'histogram_quantile(0.95, sum by (function, le) (rate(hubfn_run_duration_seconds_bucket{%}[5m])))',
    legend: '{{function}}',
    unit: 's',
  },
  {
    title: 'Time per sweep',
    description: "The mean over each pod's life. A sweep is cut short at runtime.sweepDeadlineSeconds.",
    expr: 'max by (function) (hubfn_sweep_duration_seconds_sum{%} / hubfn_sweep_duration_seconds_count{%})',
    legend: '{{function}}',
    unit: 's',
  },
];

const [WIDTH, HEIGHT] = [12, 8];

/** A Grafana dashboard, as JSON. */
export function dashboard(): string {
  const datasource = { type: 'prometheus', uid: '${datasource}' };
  const panels = PANELS.map(({ title, description, expr, legend, unit = 'short', stacked }, i) => ({
    id: i + 1,
    type: 'timeseries',
    title,
    description,
    datasource,
    gridPos: { x: (i % 2) * WIDTH, y: Math.floor(i / 2) * HEIGHT, w: WIDTH, h: HEIGHT },
    fieldConfig: {
      defaults: { unit, min: 0, custom: stacked ? { stacking: { mode: 'normal' }, fillOpacity: 60 } : {} },
    },
    targets: [{ refId: 'A', expr: expr.replaceAll('%', 'namespace="$namespace"'), legendFormat: legend }],
  }));
  const variables = [
    { name: 'datasource', type: 'datasource', query: 'prometheus' },
    { name: 'namespace', type: 'query', datasource, query: 'label_values(hubfn_sweeps_total, namespace)', refresh: 2 },
  ];
  const board = {
    description: GENERATED,
    uid: 'hubfn',
    title: 'hubfn',
    schemaVersion: 39,
    time: { from: 'now-6h', to: 'now' },
    templating: { list: variables },
    panels,
  };
  return `${JSON.stringify(board, undefined, 2)}\n`;
}
