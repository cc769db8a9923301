import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Registry } from 'prom-client';
import t from 'tap';
import { Metrics } from '../../../eventing/telemetry/metrics.js';
import { rolloutMetrics } from '../../../eventing/telemetry/rollout-metrics.js';
import { generate, ofKind, parseObjects } from '../../support/deployed.js';
import { hubfn, ROOT } from '../../support/processes.js';
import { needs, program } from '../../support/tools.js';

const ONLY = ['--only', 'hub-accept,cluster-lease'];
const folder = t.testdir();
await hubfn(['manifests', ...ONLY, '--monitoring-files', folder]);

const read = (name) => readFileSync(join(folder, name), 'utf8');
const [{ groups }] = parseObjects(read('rules.yaml'));
const rules = groups.flatMap((group) => group.rules);
const queries = JSON.parse(read('dashboard.json')).panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

function promtool(t, args, files = {}) {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));
  const { status, stdout, stderr } = spawnSync(program('promtool'), args, { cwd: folder, encoding: 'utf8' });
  t.equal(status, 0, status === 0 ? `promtool ${args.join(' ')}` : stdout + stderr);
}

t.test(
  "promtool accepts the scrape configuration, the rules and the dashboard's queries",
  needs('promtool'),
  async (t) => {
    // Debian builds promtool without Kubernetes discovery.
    const [config] = parseObjects(read('prometheus.yaml'));
    delete config.scrape_configs[0].kubernetes_sd_configs;
    promtool(t, ['check', 'config', '--lint-fatal', 'config.json'], { 'config.json': config });
    const asRules = queries.map((expr, i) => ({ record: `panel_${i}`, expr }));
    promtool(t, ['check', 'rules', 'panels.json'], { 'panels.json': { groups: [{ name: 'panels', rules: asRules }] } });
  },
);

t.test('each alert has its paragraph, and each metric that is used is one that is made', async (t) => {
  const manual = readFileSync(join(ROOT, 'docs/operations.md'), 'utf8');
  for (const { alert, annotations } of rules) {
    t.equal(annotations.runbook, `docs/operations.md#${alert.toLowerCase()}`);
    t.ok(manual.includes(`\n### ${alert}\n`), alert);
  }
  // Those of a function's survey are in its bundle.
  const ofRollouts = new Registry();
  rolloutMetrics(ofRollouts);
  const registered = (await new Metrics().render()) + (await ofRollouts.metrics());
  const bundles = readdirSync(join(ROOT, 'dist')).filter((name) => name.endsWith('.mjs'));
  const code = bundles.map((name) => readFileSync(join(ROOT, 'dist', name), 'utf8')).join();
  const used = [...rules.map(({ expr }) => expr), ...queries]
    .join()
    .match(/(?<=hubfn_)\w+?(?=(_bucket|_sum|_count)?\{)/g);
  t.strictSame(
    [...new Set(used)].filter(
      (name) => !registered.includes(`TYPE hubfn_${name} `) && !code.includes(`{name:"${name}",help`),
    ),
    [],
  );
});

t.test("the operator's objects hold the same rules, and scrape a port that the pods have", async (t) => {
  const objects = await generate([...ONLY, '--platform', 'kubernetes', '--monitoring']);
  t.strictSame(
    ofKind(objects, 'PrometheusRule').flatMap(({ spec }) => spec.groups),
    groups,
  );
  const [{ spec }] = ofKind(objects, 'PodMonitor');
  const { template } = ofKind(objects, 'Deployment')[0].spec;
  t.has(template.metadata.labels, spec.selector.matchLabels);
  t.equal(spec.podMetricsEndpoints[0].port, template.spec.containers[0].ports[0].name);
});

// Each series has a sample a minute. `stale` is a pod that has gone, and `_` a minute without one.
const metric = (name, labels = '') => `hubfn_${name}{namespace="hubfn", function="hub-accept", ${labels}}`;
const SWEEP = metric('last_good_sweep_timestamp_seconds');
const wakes = (times) => Array.from({ length: times }, (_, i) => `${i * 300} stale _x3`).join(' ');
const LEASE = 'kube_lease_renew_time{namespace="hubfn", lease="hub-accept"}';
const IDLE = metric('sweeps_total', 'result="idle"');
const FAILED = metric('errors_total', 'result="failed"');
const RETRIED = metric('errors_total', 'result="retry"');
const STOPPED = 'HubfnSweepsStopped';

/** What happens, its series, and by the minute the alerts that fire. */
const STORIES = [
  ['a function wakes for each tick', { [SWEEP]: wakes(12) }, { 30: [], 58: [] }],
  ['it scales to zero and never wakes', { [SWEEP]: wakes(3) }, { 20: [], 36: [STOPPED], 300: [STOPPED] }],
  ['it never ran at all', {}, { 5: [], 8: [STOPPED] }],
  ['it runs, and finishes no more sweeps', { [SWEEP]: '0x60' }, { 15: [], 30: [STOPPED] }],
  ['no scrape catches it, but its Lease is renewed', { [LEASE]: '0+60x30 1800x60' }, { 40: [], 60: [STOPPED] }],
  ['it lacks a CRD', { [IDLE]: '1+1x60' }, { 20: [], 40: ['HubfnFunctionIdle'] }],
  ['it was once idle, then worked, then hung', { [IDLE]: '1x60', [SWEEP]: '0x60' }, { 45: [STOPPED] }],
  ...[
    ['a short-lived pod counts one failure', { [FAILED]: '_x5 1 stale' }, { 15: ['HubfnErrorsNeedAPerson'], 30: [] }],
    ['a long-lived pod fails again', { [FAILED]: '1x30 2x30' }, { 25: [], 35: ['HubfnErrorsNeedAPerson'] }],
    ['one fault passes', { [RETRIED]: '1x60' }, { 10: [], 35: [] }],
    ['faults go on', { [RETRIED]: '1+1x60' }, { 35: ['HubfnKeepsRetrying'] }],
    ['writes are held', { [metric('writes_total', 'result="held"')]: '1+1x9' }, { 5: ['HubfnFight'] }],
    ['leases stop', { [metric('hub_fault_suspected')]: '0x5 1x5' }, { 3: [], 8: ['HubfnHubFaultSuspected'] }],
    ['a lock is lost', { [metric('lock_held', 'lock="l"')]: '1x5 0x50' }, { 20: [], 40: ['HubfnLockNotHeld'] }],
    [
      'a rollout is approved and then stops, while its pod sleeps between ticks',
      {
        [metric('rollout_state', 'state="AwaitingApproval"')]: '1 stale _x3 0 stale _x3 0 stale',
        [metric('rollout_state', 'state="Stopped"')]: '0 stale _x3 0 stale _x3 1 stale',
      },
      { 4: ['HubfnRolloutAwaitsApproval'], 9: [], 14: ['HubfnRolloutStopped'] },
    ],
  ].map(([name, series, firing]) => [name, { ...series, [SWEEP]: '0+60x60' }, firing]),
];

t.test('the alerts fire when they should, and only then', needs('promtool'), async (t) => {
  const tests = STORIES.map(([name, series, firing]) => ({
    name,
    interval: '1m',
    input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
    promql_expr_test: Object.entries(firing).map(([minute, alerts]) => ({
      expr: 'count by (alertname) (ALERTS{alertstate="firing", function!="cluster-lease"})',
      eval_time: `${minute}m`,
      exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
    })),
  }));
  promtool(t, ['test', 'rules', 'tests.json'], { 'tests.json': { rule_files: ['rules.yaml'], tests } });
  const fired = STORIES.flatMap(([, , firing]) => Object.values(firing).flat());
  t.strictSame(
    rules.filter(({ alert }) => !fired.includes(alert)),
    [],
    'every alert is among them',
  );
});
