import type { HubFunction } from '../../../eventing/api/function.js';
import { formatDuration } from '../../../eventing/kube/time.js';

interface Alert {
  readonly alert: string;
  readonly expr: string;
  readonly for?: string;
  readonly labels: { readonly severity: 'critical' | 'warning' | 'info' };
  readonly summary: string;
}

export interface RuleGroup {
  readonly name: string;
  readonly rules: readonly object[];
}

/** Longer than a pod sleeps between its ticks, so that an alert does not end each time that it scales to zero. */
const WINDOW = '20m';
/** For a cold start and a sweep. */
const SLACK_SECONDS = 120;
/** Under this tick, a function is one whose lateness is itself a fault. */
const URGENT_TICK_SECONDS = 60;

const FUNCTION = '{{ $labels.function }}';

function groupOf(name: string, alerts: readonly Alert[]): RuleGroup {
  const rules = alerts.map(({ summary, ...rule }) => ({
    ...rule,
    annotations: { summary, runbook: `docs/operations.md#${rule.alert.toLowerCase()}` },
  }));
  return { name, rules };
}

/** What is missing has no series to name it, so each function has a rule of its own that expects its sweeps. */
export function alertsOf({ name, tickSeconds }: HubFunction, namespace: string): RuleGroup {
  const seconds = Math.ceil(3 * tickSeconds + SLACK_SECONDS);
  const own = `namespace="${namespace}", function="${name}"`;
  const lastSweep = `max_over_time(hubfn_last_good_sweep_timestamp_seconds{${own}}[${seconds}s])`;
  const signsOfLife = [
    `time() - ${lastSweep} < ${seconds}`,
    // From kube-state-metrics, if it is there. The Lease tells of a sweep that came and went between two scrapes.
    `time() - kube_lease_renew_time{namespace="${namespace}", lease="${name}"} < ${seconds}`,
    // One that lacks a CRD wakes, and has no sweep to finish.
    `(max_over_time(hubfn_sweeps_total{${own}, result="idle"}[${seconds}s]) unless on () ${lastSweep})`,
  ];
  const labels = {
    severity: tickSeconds < URGENT_TICK_SECONDS ? 'critical' : 'warning',
    namespace,
    function: name,
  } as const;
  return groupOf(`hubfn-${name}`, [
    {
      alert: 'HubfnSweepsStopped',
      expr: `absent(\n  ${signsOfLife.join('\n  or ')}\n)`,
      // A new installation has until its first tick.
      for: `${Math.ceil(tickSeconds + SLACK_SECONDS)}s`,
      labels,
      summary: `${name} has not finished a sweep for over ${formatDuration(seconds)}.`,
    },
  ]);
}

export function sharedAlerts(namespace: string): RuleGroup {
  const series = (metric: string, ...matchers: string[]) =>
    `hubfn_${metric}{${[`namespace="${namespace}"`, ...matchers].join(', ')}}`;
  // A series begins with its first count, which `increase` does not see. For a short-lived pod that is the only one.
  const grew = (counter: string) =>
    `sum by (namespace, function) (\n  increase(${counter}[${WINDOW}]) > 0\n` +
    `  or (max_over_time(${counter}[${WINDOW}]) unless ${counter} offset ${WINDOW})\n)`;
  const rolloutIs = (state: string) =>
    `max by (namespace, function) (max_over_time(${series('rollout_state', `state="${state}"`)}[6m])) == 1`;
  const [critical, warning, info] = [{ severity: 'critical' }, { severity: 'warning' }, { severity: 'info' }] as const;

  return groupOf('hubfn', [
    {
      alert: 'HubfnHubFaultSuspected',
      expr: `max by (namespace) (${series('hub_fault_suspected')}) == 1`,
      labels: critical,
      summary: 'Most clusters stopped renewing their leases together. The hub is the likely cause.',
    },
    {
      alert: 'HubfnErrorsNeedAPerson',
      expr: grew(series('errors_total', 'result="failed"')),
      labels: warning,
      summary: `${FUNCTION} fails in a way that no retry will mend.`,
    },
    {
      alert: 'HubfnKeepsRetrying',
      expr: grew(series('errors_total', 'result="retry"')),
      for: '30m',
      labels: warning,
      summary: `${FUNCTION} keeps meeting faults that should pass.`,
    },
    {
      alert: 'HubfnFight',
      expr: grew(series('writes_total', 'result="held"')),
      labels: warning,
      summary: `Another controller keeps undoing the writes of ${FUNCTION}.`,
    },
    {
      alert: 'HubfnRolloutStopped',
      expr: rolloutIs('Stopped'),
      labels: warning,
      summary: `A rollout of ${FUNCTION} has stopped, since the clusters that it reached are not healthy.`,
    },
    {
      alert: 'HubfnRolloutAwaitsApproval',
      expr: rolloutIs('AwaitingApproval'),
      labels: warning,
      summary: `A rollout of ${FUNCTION} waits for approval.`,
    },
    {
      alert: 'HubfnLockNotHeld',
      expr: `max by (namespace, lock) (${series('lock_held')}) == 0`,
      for: '30m',
      labels: warning,
      summary: 'take-over does not hold {{ $labels.lock }}, so the Go controller may be at work too.',
    },
    {
      alert: 'HubfnFunctionIdle',
      expr: grew(series('sweeps_total', 'result="idle"')),
      for: '30m',
      labels: info,
      summary: `${FUNCTION} is idle, since a kind that it needs is not installed.`,
    },
  ]);
}
