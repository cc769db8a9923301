import { randomUUID } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HTTP } from 'cloudevents';
import { build } from 'esbuild';
import { refTo } from '../../eventing/kube/objects.js';
import { objectPath } from '../../eventing/kube/client/paths.js';
import { toCloudEvent } from '../../eventing/controller/events.js';
import { route } from '../../eventing/controller/routing.js';
import { ManagedCluster } from '../../functions/_ocm/cluster.js';
import { FUNCTIONS } from '../../functions/index.js';
import { BUNDLE_OPTIONS } from '../../infra/bundle/options.js';
import { freePorts } from '../../infra/local/api-server.js';
import { loadSetup } from '../../infra/settings/settings.js';
import { addonConfig, cluster } from '../support/fixtures.js';
import { bundleOf, ROOT, scratchFile } from '../support/processes.js';
import { startedProject } from '../support/project.js';
import { kindsOf, realHub } from '../support/real.js';
import { cpuMs, median, peakMiB, printTable, round, startNode, withTeardown } from './measure.js';

/** From spawn to the first event answered, for each bundle and for bare fastify, taking turns. */
export const coldStart = ({ rounds, names = FUNCTIONS.map(({ name }) => name) }) =>
  withTeardown(async (t) => {
    // A function that watches nothing has no event to answer.
    const subjects = (await Promise.all(names.map((name) => subjectFor(t, name)))).filter(({ event }) => event);
    const hub = await realHub(t, kindsOf(...subjects.map(({ fn }) => fn)));
    await hub.add(cluster('east'), addonConfig('east', ['policyController']));
    const log = join(hub.server.folder, 'programs.log');

    const bare = {
      name: 'bare fastify',
      bundle: join(hub.server.folder, 'bare.mjs'),
      args: [],
      event: subjects[0].event,
    };
    // Without hubfn's plugins: fastify as anyone would bundle it.
    await build({ ...BUNDLE_OPTIONS, plugins: [], entryPoints: ['test/bench/bare-fastify.ts'], outfile: bare.bundle });
    const env = {
      KUBECONFIG: hub.kubeconfig,
      OBJECT_URL: hub.server.url + objectPath(ManagedCluster, { name: 'east' }),
      TOKEN: hub.server.tokens.subject,
      CA_FILE: hub.server.caFile,
    };

    const all = [bare, ...subjects, await projectSubject(t)].map((subject) => ({ ...subject, samples: [] }));
    for (let i = 0; i <= rounds; i++) {
      for (const subject of all) subject.samples.push(await sample(subject, env, log));
    }
    // The first round warms the file cache and the API server.
    for (const { samples } of all) samples.shift();

    const rows = all.map(({ name, bundle, samples }) => ({
      bundle: name,
      ms: round(median(samples.map(({ ms }) => ms)), 0),
      'times bare': round(median(samples.map(({ ms }, i) => ms / all[0].samples[i].ms)), 2),
      'CPU, times bare': round(median(samples.map(({ cpu }, i) => cpu / all[0].samples[i].cpu)), 2),
      'peak MiB': round(median(samples.map(({ MiB }) => MiB)), 0),
      'size, KiB': round(statSync(bundle).size / 1024, 0),
    }));
    printTable(`Cold start, medians of ${rounds} rounds`, rows);
  });

/** A function with a settings file, as when deployed, and an event that makes it run a key. */
async function subjectFor(t, name) {
  const example = join(ROOT, 'examples', name, 'settings.yaml');
  const definition = FUNCTIONS.find((candidate) => candidate.name === name);
  const { functions, sections } = await loadSetup(FUNCTIONS, {
    only: [name],
    config: existsSync(example) ? example : undefined,
  });
  const config = scratchFile(t, 'settings.yaml', { [name]: definition.portable(sections[name] ?? {}) });

  const [fn] = functions;
  const [event] = fn.watches.flatMap(({ kind, scope, verbs }) => {
    const ref = refTo(kind, {
      namespace: kind.namespaced ? (scope.namespace ?? 'east') : undefined,
      name: scope.name ?? 'east',
    });
    const event = { type: 'object', id: randomUUID(), verb: verbs[0], ref };
    return route(fn, event).length > 0 ? [HTTP.binary(toCloudEvent(event, kind, 'https://hub'))] : [];
  });
  return { name, fn, event, bundle: bundleOf(name), args: ['--config', config] };
}

/** The function that `hubfn init` writes, as `hubfn build` bundles it. */
async function projectSubject(t) {
  const project = await startedProject(t);
  await project.hubfn('build');
  const event = { type: 'object', id: randomUUID(), verb: 'update', ref: refTo(ManagedCluster, { name: 'east' }) };
  return {
    name: "a project's team-label",
    event: HTTP.binary(toCloudEvent(event, ManagedCluster, 'https://hub')),
    bundle: join(project.path, 'dist/team-label.mjs'),
    args: ['--config', scratchFile(t, 'settings.yaml', { 'team-label': {} })],
  };
}

async function sample({ name, bundle, args, event }, env, log) {
  const [port] = await freePorts(1);
  const started = performance.now();
  const program = startNode([bundle, ...args], log, { ...env, PORT: port });
  let status;
  while (!(status = await post(port, event)) && performance.now() - started < 30_000) await sleep(3);
  const ms = performance.now() - started;
  const [MiB, cpu] = status ? [peakMiB(program.pid), cpuMs(program.pid)] : [];
  await program.kill();
  if (status !== 204) throw new Error(`${name} answered ${status}`);
  return { ms, MiB, cpu };
}

const post = (port, { headers, body }) =>
  new Promise((resolve) => {
    request({ host: '127.0.0.1', port, method: 'POST', headers, agent: false }, (response) =>
      resolve(response.resume().statusCode),
    )
      .on('error', () => resolve(undefined))
      .end(body);
  });
