import { existsSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { printable } from '../../../eventing/support/text.js';
import { buildProject } from '../../project/build.js';
import { requireConfig } from '../../project/find.js';
import { loadProject } from '../../project/load.js';
import { createFiles } from '../../scaffold/files.js';
import { starterFile } from '../../scaffold/init.js';
import { choose } from '../../settings/choice.js';
import type { GlobalOptions } from '../options.js';

export function register(program: Command): void {
  program
    .command('build')
    .description("bundle each of the project's functions as NAME.mjs, which needs nothing but Node.js")
    .option('--out <folder>', 'where to write', 'dist')
    .action(async (_options, command: Command) => {
      await build(command.optsWithGlobals());
    });
}

async function build(options: GlobalOptions & { readonly out: string }): Promise<void> {
  const config = requireConfig(options);
  const { definitions, listed } = await loadProject(config);
  const { chosen } = choose(definitions, { ...options, listed });
  const [names = [], allNames = []] = [chosen, definitions].map((some) => some.map(({ name }) => name));
  const paths = await buildProject({ config, names, allNames, out: options.out });

  if (!['Containerfile', 'Dockerfile'].some((file) => existsSync(file))) {
    const missing = ['Containerfile', '.dockerignore'].filter((file) => !existsSync(file));
    paths.push(...createFiles('.', Object.fromEntries(missing.map((file) => [file, readFileSync(starterFile(file))]))));
  }
  process.stderr.write(printable(`Wrote ${paths.join(', ')}.\n`));
}
