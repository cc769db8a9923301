import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CLI, hubfn, ROOT } from '../../support/processes.js';
import { needs, program } from '../../support/tools.js';

t.test("each command's help has an example with its own flags, and the manual names them all", async (t) => {
  const manual = readFileSync(join(ROOT, 'docs/cli.md'), 'utf8');
  const flagsIn = (text) => text.match(/(?<=\s)--[a-z-]+/g) ?? [];

  async function check(path) {
    const name = ['hubfn', ...path].join(' ');
    const [help, examples = ''] = (await hubfn([...path, '--help'])).stdout.split('\nExamples:\n');
    t.match(examples, `\n  ${name}`, `${name} has an example in infra/cli/examples.ts`);
    const flags = flagsIn(help.replace(/^ {2}(\S.*?) {2}.*$|^.*$/gm, ' $1'));
    const commands = [...(help.split('\nCommands:\n')[1] ?? '').matchAll(/^ {2}(?!help)(\w+)/gm)].map(
      ([, word]) => word,
    );
    if (commands.length === 0)
      t.strictSame(
        flagsIn(examples).filter((flag) => !flags.includes(flag)),
        [],
      );

    const row =
      path.length === 0 ? manual : (manual.split('\n').find((line) => line.startsWith(`| \`${path.join(' ')}`)) ?? '');
    const global = path.length === 0 ? [] : flagsIn(help.split('\nGlobal Options:\n')[1]);
    const unnamed = flags.filter((flag) => !['--help', ...global].includes(flag) && !row.includes(`\`${flag}`));
    t.ok(row, `docs/cli.md has ${name}`);
    t.strictSame(unnamed, [], 'and its flags');
    for (const command of commands) await check([...path, command]);
  }
  await check([]);
});

t.test('a slip is answered with the nearest command, flag or function', async (t) => {
  const slips = {
    replya: 'replay',
    'manifests --imgae x': '--image',
    '--onyl x plan': '--only',
    'plan --only hub-acept': 'hub-accept',
  };
  for (const [args, meant] of Object.entries(slips)) {
    t.match(await hubfn(args.split(' ')), { status: 2, stderr: `Did you mean ${meant}?` }, args);
  }
});

/** What is typed before Tab, and the line after it. */
const COMPLETIONS = {
  manif: 'manifests',
  'manifests --plat': 'manifests --platform',
  'manifests --platform ku': 'manifests --platform kubernetes',
  'plan --preset ac': 'plan --preset acm',
  'dev --only hub-accept,cluster-l': 'dev --only hub-accept,cluster-lease',
  'replay nig': 'replay night.jsonl',
  'plan --config nig': 'plan --config night.jsonl',
};

// bash and zsh complete only on a terminal, which zsh's zpty provides. Each line is run, and hubfn there prints it.
const typeInto = (shell, setup) => `
  zmodload zsh/zpty
  zpty shell ${shell}
  zpty -w shell '${setup}; echo RE""ADY'
  zpty -r shell out '*READY*'
  for line in "$@"; do
    zpty -w shell "hubfn $line"$'\\t'" TYPED"
    zpty -r shell out '*<<*>>*'
    print -r -- \${\${out##*<<}%%>>*}
  done`;
const SHELLS = {
  bash: [
    'zsh',
    '-fc',
    typeInto('bash --norc', '. /usr/share/bash-completion/bash_completion; . <(hubfn completion bash)'),
    '-',
  ],
  zsh: ['zsh', '-fc', typeInto('zsh -f', 'autoload compinit; compinit -uD; . <(hubfn completion zsh)'), '-'],
  fish: [
    'fish',
    '--no-config',
    '-c',
    `hubfn completion fish | source
     for line in $argv
       __hubfn_clear_perform_completion_once_result
       string replace -r '\\S+$' -- (complete -C "hubfn $line" | cut -f1 | string collect) $line
     end`,
  ],
};

for (const [shell, [driver, ...args]] of Object.entries(SHELLS)) {
  t.test(`Tab completes in ${shell}`, needs(shell, driver), async (t) => {
    const home = t.testdir({ 'night.jsonl': '' });
    const script = `#!/bin/sh\nline="$*"\ncase $line in *TYPED) echo "<<\${line% TYPED}>>";; *) exec "${process.execPath}" "${CLI}" "$@";; esac\n`;
    writeFileSync(join(home, 'hubfn'), script);
    chmodSync(join(home, 'hubfn'), 0o755);
    const env = { HOME: home, PATH: `${home}:${process.env.PATH}`, TERM: 'vt100' };
    const options = { cwd: home, env, encoding: 'utf8', timeout: 240_000 };
    const { stdout, stderr } = spawnSync(program(driver), [...args, ...Object.keys(COMPLETIONS)], options);
    t.strictSame(stdout.trimEnd().split('\n'), Object.values(COMPLETIONS), stderr || 'each line');
  });
}
