// No container engine is needed: this plays the Containerfile's steps in folders, one for each stage.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import t from 'tap';
import { objectsIn, renderManifests } from '../../../infra/manifests/render.js';
import { ALL_NAMES, setupOf } from '../../support/catalogue.js';
import { named, ofKind } from '../../support/deployed.js';
import { ROOT, scratchFile, start } from '../../support/processes.js';

const linesOf = (file) =>
  readFileSync(join(ROOT, file), 'utf8')
    .split('\n')
    .filter((line) => /^[^#]/.test(line));

function copy(from, sources, to) {
  for (const source of sources) {
    const [folder, pattern] = [join(from, dirname(source)), basename(source)];
    const names = pattern.startsWith('*')
      ? readdirSync(folder).filter((name) => name.endsWith(pattern.slice(1)))
      : [pattern];
    for (const name of names) cpSync(join(folder, name), to.endsWith('/') ? join(to, name) : to, { recursive: true });
  }
}

function play(scratch) {
  const context = linesOf('.dockerignore').flatMap((line) => (line.startsWith('!') ? line.slice(1) : []));
  const stages = {};
  let stage;
  for (const line of linesOf('Containerfile')) {
    const [instruction, ...words] = line.split(' ');
    const within = (path) => join(stage.root, path.startsWith('/') ? '' : stage.WORKDIR, path);
    if (instruction === 'FROM') {
      const name = words[2] ?? 'image';
      stage = stages[name] = { root: join(scratch, name), WORKDIR: '/' };
    } else if (instruction === 'COPY') {
      const from = words[0].startsWith('--from=') ? stages[words.shift().split('=')[1]].root : ROOT;
      const to = within(words.pop());
      const ignored = from === ROOT && words.find((source) => !context.includes(source));
      if (ignored) throw new Error(`.dockerignore keeps ${ignored} from the build`);
      copy(from, words, to);
    } else if (line.startsWith('RUN npm ci --ignore-scripts')) {
      // The checkout's own install came from the same lock file.
      if (!existsSync(within('package-lock.json'))) throw new Error('npm ci has no lock file');
      symlinkSync(join(ROOT, 'node_modules'), within('node_modules'));
    } else if (instruction === 'RUN') {
      execFileSync(words[0], words.slice(1), { cwd: within('.'), env: { PATH: process.env.PATH, HOME: scratch } });
    } else {
      stage[instruction] = words.join(' ');
      mkdirSync(within('.'), { recursive: true });
    }
  }
  rmSync(stages.build.root, { recursive: true });
  return stage;
}

const scratch = mkdtempSync(join(tmpdir(), 'hubfn-image-'));
t.teardown(() => rmSync(scratch, { recursive: true, force: true }));
const image = play(scratch);
const imageEnv = Object.fromEntries(image.ENV.split(' ').map((pair) => pair.split('=')));
const files = () => readdirSync(image.root, { recursive: true }).sort();
const built = files();

// Nothing is asked of this server until an event comes.
const kubeconfig = scratchFile(t, 'kubeconfig', {
  'current-context': 'hub',
  clusters: [{ name: 'hub', cluster: { server: 'https://127.0.0.1:1' } }],
  users: [{ name: 'user', user: { token: 'none' } }],
  contexts: [{ name: 'hub', context: { cluster: 'hub', user: 'user' } }],
});

function run(t, [program, script, ...args]) {
  t.equal(program, 'node');
  const env = { ...imageEnv, HUBFN_HOST: '127.0.0.1', PORT: '0', KUBECONFIG: kubeconfig };
  return start(t, join(image.root, script), args, { env, cwd: image.root });
}

async function servesAndStops(t, program, paths) {
  const { url } = await program.logged(/^listening/);
  for (const path of paths) t.equal((await fetch(url + path)).status, 200, path);
  t.equal((await program.stop()).status, 0);
}

const objects = objectsIn(
  renderManifests(setupOf(ALL_NAMES), { image: 'hubfn', namespace: 'hubfn', source: 'watcher' }),
);

t.test('the image holds the bundles alone, runs as a numbered user, and listens beyond loopback', async (t) => {
  t.strictSame(built, ['app', ...['hubfn', ...ALL_NAMES].map((name) => `app/${name}.mjs`)].sort());
  t.match(image.USER, /^[1-9]\d*(:\d+)?$/);
  t.equal(imageEnv.HUBFN_HOST, '::');
});

t.test("the image's own command serves", (t) =>
  servesAndStops(t, run(t, [...JSON.parse(image.ENTRYPOINT), ...JSON.parse(image.CMD)]), ['/healthz']),
);

for (const { metadata, spec } of ofKind(objects, 'Service')) {
  t.test(`the command of Service ${metadata.name} answers its probes, with no node_modules`, async (t) => {
    const { containers, volumes } = spec.template.spec;
    const [{ command, args, volumeMounts, readinessProbe, livenessProbe }] = containers;
    const [[file, text]] = Object.entries(named(objects, 'ConfigMap', volumes[0].configMap.name).data);
    const folder = dirname(scratchFile(t, file, text));
    const program = run(t, [...command, ...args.map((arg) => arg.replace(volumeMounts[0].mountPath, folder))]);
    await servesAndStops(t, program, [readinessProbe.httpGet.path, livenessProbe.httpGet.path]);
  });
}

t.test("the watcher's command gets as far as asking for its sink", async (t) => {
  const [{ command, args }] = ofKind(objects, 'ContainerSource')[0].spec.template.spec.containers;
  t.match(await run(t, [...command, ...args]).ended, { status: 2, stderr: /set K_SINK/ });
});

t.test('none of them wrote to the root', async (t) => t.strictSame(files(), built));
