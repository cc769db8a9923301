import { readFileSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { UsageError } from '../../../eventing/support/errors.js';
import { requireConfig } from '../../project/find.js';
import { loadProject } from '../../project/load.js';
import { faultInName } from '../../project/names.js';
import { createFiles } from '../../scaffold/files.js';
import { functionFiles, listingOf } from '../../scaffold/new.js';
import type { GlobalOptions } from '../options.js';

export function register(program: Command): void {
  program
    .command('new')
    .description('add a function and its test to the project in this folder')
    .argument('<name>', "the function's name, which is also its Service's")
    .action(async (name: string, _options, command: Command) => {
      await addFunction(name, requireConfig(command.optsWithGlobals<GlobalOptions>()));
    });
}

async function addFunction(name: string, file: string): Promise<void> {
  const fault = faultInName(name);
  if (fault) throw new UsageError(fault);
  const { listed } = await loadProject(file);
  if (listed?.includes(name)) throw new UsageError(`${file} already lists a function ${name}. Choose another name.`);

  const paths = createFiles('.', functionFiles(name));
  const { config, identifier, importLine } = listingOf(name, readFileSync(file, 'utf8'));
  if (config !== undefined) writeFileSync(file, config);
  const listing =
    config === undefined
      ? `Now add ${identifier} to the functions in ${file}, with:\n  ${importLine}`
      : `It is listed in ${file}.`;
  process.stderr.write(`Wrote ${paths.join(' and ')}. ${listing}\n`);
}
