import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/hubfn.js');
export const bundleOf = (name) => join(ROOT, `dist/${name}.mjs`);

/** Polls until `probe` gives something truthy, and returns that. The limit only keeps a broken test from hanging. */
export async function eventually(what, probe, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(50);
  }
}

/** Writes a file that is removed when the test ends, and returns its path. Anything but text or bytes goes as JSON. */
export function scratchFile(t, name, content) {
  const folder = mkdtempSync(join(tmpdir(), 'hubfn-test-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  const raw = typeof content === 'string' || Buffer.isBuffer(content);
  writeFileSync(join(folder, name), raw ? content : JSON.stringify(content));
  return join(folder, name);
}

// Nothing of tap's loader, and no way to a cluster that the test did not start.
const cleanEnvironment = () => ({ PATH: process.env.PATH, KUBECONFIG: join(ROOT, 'test/no-such-kubeconfig') });

function launch(script, args, { env = {}, cwd = ROOT, input = '' } = {}) {
  const child = spawn(process.execPath, [script, ...args], { cwd, env: { ...cleanEnvironment(), ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  child.stdin.on('error', () => {}).end(input);
  return { child, output, ended: once(child, 'close').then(([status]) => ({ status, ...output })) };
}

/** Runs the built CLI to its end: `{ status, stdout, stderr }`. */
export const hubfn = (args, options = {}) => launch(CLI, args, options).ended;

/** Starts a program that logs JSON lines, and kills it when the test ends. */
export function start(t, script, args, options = {}) {
  const { child, output, ended } = launch(script, args, options);
  const stop = (signal = 'SIGTERM') => (child.kill(signal), ended);
  t.teardown(() => stop('SIGKILL'));

  const logs = () =>
    output.stderr
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  const logged = (pattern) =>
    eventually(`a log line like ${pattern}`, () => {
      const line = logs().find(({ msg }) => pattern.test(msg));
      if (!line && child.exitCode !== null) throw new Error(`the program ended early:\n${output.stderr}`);
      return line;
    });
  return { pid: child.pid, output, ended, stop, logs, logged };
}
