import { execFile, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { load } from 'js-yaml';
import t from 'tap';
import { findProgram } from '../../../infra/local/binaries.js';
import { gitRepository } from '../../support/git.js';
import { ROOT, scratchFile } from '../../support/processes.js';
import { listen, sendJson } from '../../support/stub-server.js';

const ACTION = load(readFileSync(join(ROOT, 'action.yml'), 'utf8'));
const TOKEN = 'token-for-comments';
const MARK = '<!-- hubfn plan: fleet -->\n';

/** GitHub's comments on pull request 7. */
async function github(t, comments = []) {
  const stub = { comments, writes: 0, refusal: undefined };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://stub');
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return sendJson(response, 401, {});
    if (pathname === '/user') return sendJson(response, 403, {});
    const [size, page] = ['per_page', 'page'].map((name) => Number(searchParams.get(name)));
    if (request.method === 'GET') return sendJson(response, 200, comments.slice((page - 1) * size, page * size));
    if (stub.refusal) return sendJson(response, stub.refusal, {});

    const { body } = await json(request);
    stub.writes++;
    if (pathname === '/repos/o/r/issues/7/comments') comments.push({ id: 1000, body, user: { type: 'Bot' } });
    else comments.find(({ id }) => pathname === `/repos/o/r/issues/comments/${id}`).body = body;
    return sendJson(response, 200, {});
  });
  return Object.assign(stub, { url: `http://127.0.0.1:${await listen(t, server)}` });
}

/** The example's branch, merged into its main as a pull request's checkout is. */
function pullRequest(t, files = {}) {
  const repository = gitRepository(t);
  const { folder, git, commit } = repository;
  const put = (side) => {
    rmSync(join(folder, 'my fleet'), { recursive: true, force: true });
    cpSync(join(ROOT, 'examples/pull-request', side), join(folder, 'my fleet'), { recursive: true });
  };
  put('main');
  commit();
  git('switch', '-c', 'change');
  put('branch');
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o755 });
  commit();
  git('switch', 'main');
  git('merge', '--no-ff', '-m', 'Merge', 'change');
  return repository;
}

/** Runs the action's Plan and Comment steps as a runner would, with their own commands and variables. */
async function run(t, { folder, git }, api, { inputs = {}, env = {} } = {}) {
  const [output, summary] = ['output', 'summary'].map((name) => scratchFile(t, name, ''));
  const comment = () => /^comment=(.*)$/m.exec(readFileSync(output, 'utf8'))?.[1];
  const given = { paths: 'my fleet/clusters\n  my fleet/policies\n', name: 'fleet', token: TOKEN, ...inputs };
  const valueOf = (expression) =>
    ({ 'steps.plan.outputs.comment': comment(), 'github.event.pull_request.number': '7' })[expression] ??
    given[expression.replace('inputs.', '')] ??
    '';
  const runner = {
    PATH: process.env.PATH,
    RUNNER_TEMP: dirname(output),
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_API_URL: api.url,
    GITHUB_EVENT_NAME: 'pull_request',
    GITHUB_OUTPUT: output,
    GITHUB_REPOSITORY: 'o/r',
    GITHUB_RUN_ID: '1',
    GITHUB_SERVER_URL: api.url,
    GITHUB_SHA: git('rev-parse', 'HEAD'),
    GITHUB_STEP_SUMMARY: summary,
    ...env,
  };
  const step = (name) => {
    const { run, env } = ACTION.runs.steps.find((step) => step.name === name);
    const own = Object.entries(env).map(([key, text]) => [key, valueOf(/\{\{ (.*) \}\}/.exec(text)[1])]);
    const options = { cwd: folder, env: { ...runner, ...Object.fromEntries(own) } };
    return new Promise((resolve) =>
      execFile('bash', ['-c', run], options, (error, log) => resolve({ status: error?.code ?? 0, log })),
    );
  };
  const plan = await step('Plan');
  return { plan, posting: comment() && (await step('Comment')), summary: readFileSync(summary, 'utf8') };
}

t.test('one comment is kept up to date', async (t) => {
  const others = Array.from({ length: 130 }, (_, id) => ({ id, body: `${MARK}mine`, user: { type: 'User' } }));
  const api = await github(t, others);
  const repository = pullRequest(t);

  const first = await run(t, repository, api, { inputs: { 'fail-on': 'deny' } });
  t.match(first, { plan: { status: 1 }, posting: { status: 0 }, summary: '1 cluster detached, 1 denied' });
  t.equal(api.comments.at(-1).body, MARK + first.summary);

  writeFileSync(join(repository.folder, 'my fleet/clusters/berlin.yaml'), 'apiVersion: v1\nkind: Namespace\n');
  t.match((await run(t, repository, api)).plan, { status: 2, log: 'berlin.yaml:1' });
  t.match(api.comments.at(-1).body, 'hubfn plan failed', 'a plan that fails replaces the one before');
  t.strictSame([api.comments.length, api.writes], [131, 2]);
  t.equal(api.comments[0].body, `${MARK}mine`, "a person's comment with the mark is left alone");
});

t.test("the pull request's config is not run, and kustomize gets none of the job's variables", async (t) => {
  const [ran, seen] = ['ran', 'seen'].map((name) => join(dirname(scratchFile(t, 'none', '')), name));
  const kustomize = scratchFile(t, 'none', '').replace(/none$/, 'kustomize');
  writeFileSync(kustomize, `#!/bin/sh\n{ env; echo "$@"; } > ${seen}\ncat "$2/berlin.yaml"\n`, { mode: 0o755 });
  const repository = pullRequest(t, {
    'hubfn.config.ts': `import { writeFileSync } from 'node:fs';\nwriteFileSync(${JSON.stringify(ran)}, '');`,
    'my fleet/clusters/kustomization.yaml': 'resources: [berlin.yaml]\nnamePrefix: x-\n',
  });
  const api = Object.assign(await github(t), { refusal: 403 });
  const env = { PATH: `${dirname(kustomize)}:${process.env.PATH}`, DEPLOY_KEY: 'of-the-job' };

  const { posting, summary } = await run(t, repository, api, { env });
  t.match(summary, '### hubfn plan: ');
  t.notOk(existsSync(ran));
  t.notMatch(readFileSync(seen, 'utf8'), new RegExp(`of-the-job|${TOKEN}|--enable`));
  t.match(posting, { status: 0, log: /^::warning::.*summary/ }, "a fork's token, which cannot write, fails no check");
});

t.test('a setup that is unsafe, or would compare the wrong commits, is refused', async (t) => {
  const [repository, api] = [pullRequest(t), await github(t)];
  const refusal = async (env = {}) => (await run(t, repository, api, { env })).plan;
  t.match(await refusal({ GITHUB_EVENT_NAME: 'pull_request_target' }), { status: 2, log: 'Run this on pull_request' });
  repository.git('switch', 'change');
  t.match(await refusal(), { status: 2, log: 'fetch-depth: 2' });
  repository.git('config', `http.${api.url}/.extraheader`, 'AUTHORIZATION: basic c2VjcmV0');
  t.match(await refusal(), { status: 2, log: 'persist-credentials: false' });
  t.equal(api.writes, 0);
});

const actionlint = findProgram('actionlint');
const NEEDS_ACTIONLINT = { skip: !actionlint && process.env.CI !== 'true' && 'Run .ci/tools to get actionlint.' };

t.test('actionlint passes the documented workflow, the action and its steps', NEEDS_ACTIONLINT, async (t) => {
  const { folder } = gitRepository(t);
  for (const path of ['hubfn', '.github/workflows']) mkdirSync(join(folder, path), { recursive: true });
  cpSync(join(ROOT, 'action.yml'), join(folder, 'hubfn/action.yml'));
  const page = readFileSync(join(ROOT, 'docs/pull-requests.md'), 'utf8');
  const documented = /```yaml\n(# \.github[^]*?)```/.exec(page)[1].replace(/uses: OWNER\/hubfn@.*/, 'uses: ./hubfn');

  // It reads no composite action's steps, so they are shown to it as those of a workflow with the same inputs.
  const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: 'string' }]));
  const steps = {
    on: { workflow_call: { inputs } },
    jobs: { a: { 'runs-on': 'ubuntu-latest', steps: ACTION.runs.steps } },
  };
  writeFileSync(join(folder, '.github/workflows/plan.yaml'), documented);
  writeFileSync(join(folder, '.github/workflows/steps.yaml'), JSON.stringify(steps, null, 2));
  t.match(spawnSync(actionlint, { cwd: folder, encoding: 'utf8' }), { status: 0, stdout: /^$/ });
});
