import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const round = (value, digits = 1) => Number(value.toFixed(digits));

export async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** A process's peak resident memory. It comes from /proc, so the benchmarks need Linux. */
export const peakMiB = (pid) => Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** All that these processes have read, from sockets and files. */
export const readMiB = (...pids) =>
  pids.reduce((sum, pid) => sum + Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]), 0) / 2 ** 20;

const MS_PER_CLOCK_TICK = 10;

/** The CPU time that these processes have used, in user and kernel mode. */
export function cpuMs(...pids) {
  const ticks = pids.flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').slice(11, 13),
  );
  return ticks.reduce((sum, count) => sum + Number(count), 0) * MS_PER_CLOCK_TICK;
}

/** Starts Node with its output in a file, so that the benchmark spends nothing on reading it. */
export function startNode(args, logFile, env = {}) {
  const log = openSync(logFile, 'a');
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', log, log] });
  closeSync(log);
  const ended = once(child, 'exit');
  return { pid: child.pid, ended, kill: () => (child.kill('SIGKILL'), ended) };
}

/** Stands in for tap's `t` where test helpers want somewhere to register their clean-up. */
export async function withTeardown(work) {
  const steps = [];
  try {
    return await work({ teardown: (step) => steps.unshift(step) });
  } finally {
    for (const step of steps) await step();
  }
}

export function printTable(title, rows) {
  const columns = Object.keys(rows[0]);
  const lines = [columns, columns.map(() => '---'), ...rows.map((row) => columns.map((column) => row[column] ?? ''))];
  console.log(`\n${title}\n\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

/** One column for each run, headed by its size and shape, and one for how each shape's figures grow. */
export function printColumns(title, runs) {
  const figures = [...new Set(runs.flatMap(({ clusters, shape, ...figures }) => Object.keys(figures)))];
  const spans = [...new Set(runs.map(({ shape }) => shape))]
    .map((shape) => runs.filter((run) => run.shape === shape))
    .filter(({ length }) => length > 1)
    .map((sizes) => [sizes[0], sizes.at(-1)]);
  const cellsOf = (figure) =>
    Object.fromEntries([
      ...runs.map((run) => [`${run.clusters}, ${run.shape}`, run[figure]]),
      ...spans.map(([first, last]) => {
        const growth = last[figure] / first[figure];
        return [
          `${last.clusters} over ${first.clusters}, ${first.shape}`,
          Number.isFinite(growth) ? round(growth) : '',
        ];
      }),
    ]);
  printTable(
    title,
    figures.map((figure) => ({ figure, ...cellsOf(figure) })),
  );
}
