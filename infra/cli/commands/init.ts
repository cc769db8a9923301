import type { Command } from 'commander';
import { printable } from '../../../eventing/support/text.js';
import { dependencyFrom } from '../../scaffold/dependency.js';
import { createFiles } from '../../scaffold/files.js';
import { projectFiles } from '../../scaffold/init.js';
import { parseOnce } from '../options.js';

export function register(program: Command): void {
  program
    .command('init')
    .description('start a project of your own functions: one function, its test, a Containerfile and a CI workflow')
    .argument('<dir>', 'the folder to write to; no file in it is overwritten')
    .option('--from <spec>', 'the hubfn to depend on: a tarball or a git URL (default: a copy of this one)', parseOnce)
    .action((folder: string, { from }: { from?: string }) => {
      const paths = createFiles(folder, projectFiles(folder, dependencyFrom(from)));
      const quoted = /^[\w./-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
      const steps = [`cd ${quoted}`, 'npm install', 'npm start', 'npm test'];
      const lines = ['Wrote:', ...paths.map((path) => `  ${path}`), 'Next:', ...steps.map((step) => `  ${step}`)];
      process.stderr.write(printable(`${lines.join('\n')}\n`));
    });
}
