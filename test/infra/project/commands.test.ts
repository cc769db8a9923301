import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import * as ocm from 'hubfn/ocm';
import { FUNCTIONS } from '../../../functions/index.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { IMAGE, named, ofKind, parseObjects } from '../../support/deployed.js';
import { scratchFile } from '../../support/processes.js';
import { configOf, startedProject } from '../../support/project.js';

const project = await startedProject(t);
project.write({
  'hubfn.config.ts': configOf(['functions/team-label.ts', 'functions/greeter.ts'], ['clusterLease']),
  'functions/greeter.ts': `
    import * as z from 'zod';
    import { defineFunction, note } from 'hubfn';
    import { ManagedCluster } from 'hubfn/ocm';
    export default defineFunction({
      name: 'greeter',
      summary: 'Greets',
      settings: z.strictObject({ word: z.string().default('hello').describe('What to say.') }),
      for: ManagedCluster,
      plan: async (key, { settings }) => [note(settings.word)],
    });`,
  'settings.yaml': 'greeter:\n  wrod: hi\n',
});
const headings = ({ stdout }) => stdout.match(/^[\w-]+(?= \(default\))/gm);

t.test('a project can list every built-in function', async (t) => {
  t.strictSame(
    FUNCTIONS.filter((definition) => !Object.values(ocm).includes(definition)).map(({ name }) => name),
    [],
  );
});

t.test('what the config lists is the default, unless it is ignored', async (t) => {
  const listed = await project.hubfn('functions');
  t.strictSame(headings(listed), ['team-label', 'greeter', 'cluster-lease']);
  t.match(listed.stdout, 'word (default "hello"): What to say.');
  t.match(headings(await project.hubfn('functions', '--no-project')), ['hub-accept']);
});

t.test("a function's settings are checked at their line", async (t) => {
  const result = await project.hubfn('replay', 'examples/events.yaml', '--config', 'settings.yaml');
  t.match(result, { status: 2, stderr: 'settings.yaml:2: greeter has no setting wrod. Did you mean word?' });
});

t.test("a built-in function's bundle takes settings that name the project's functions", async (t) => {
  const config = scratchFile(t, 'settings.yaml', { runtime: { rollout: { except: ['team-label'] } } });
  const allNames = FUNCTIONS.map(({ name }) => name);
  const { runtime } = await loadSetup([ocm.clusterLease], { only: ['cluster-lease'], config }, allNames);
  t.strictSame(runtime.rollout.except, ['team-label']);
});

t.test('plan previews it', async (t) => {
  const { stdout } = await project.hubfn(
    'plan',
    '--only',
    'team-label',
    '--state',
    'examples/hub.yaml',
    'examples/events.yaml',
  );
  t.match(stdout, /team-label[^]*Namespace/);
});

t.test('each gets a Service, Triggers, a tick and an account with its own rights alone', async (t) => {
  const objects = parseObjects((await project.hubfn('manifests', '--image', IMAGE)).stdout);
  const names = (kind) => ofKind(objects, kind).map(({ metadata }) => metadata.name);
  for (const kind of ['Service', 'PingSource']) t.strictSame(names(kind), ['team-label', 'greeter', 'cluster-lease']);
  t.match(names('Trigger'), ['team-label-events', 'team-label-ticks']);
  const { rules } = named(objects, 'ClusterRole', 'hubfn:team-label');
  t.strictSame(rules.map(({ resources, verbs }) => `${resources}: ${verbs.toSorted()}`).sort(), [
    'events: create',
    'managedclusters: get,list,watch',
    'namespaces: get,list,patch,watch',
  ]);
});

t.test('manifests says when the image will lack a function', async (t) => {
  const { stderr } = await project.hubfn('manifests', '--image', IMAGE, '--only', 'team-label,hub-accept');
  t.match(stderr, /^caution: .* not hub-accept\./m);
});

t.test("a bundle holds its own function's code, and no other's", async (t) => {
  t.match(await project.hubfn('build'), { status: 0 });
  t.strictSame(readdirSync(join(project.path, 'dist')), [
    'cluster-lease.mjs',
    'greeter.mjs',
    'hubfn.mjs',
    'team-label.mjs',
  ]);
  const text = readFileSync(join(project.path, 'dist/team-label.mjs'), 'utf8');
  const others = ['What to say.', 'hubfn.config', ...FUNCTIONS.map(({ summary }) => summary)];
  t.strictSame(
    [...others, "its cluster's team"].filter((words) => text.includes(words)),
    ["its cluster's team"],
  );
});
