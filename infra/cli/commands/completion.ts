import { type OptionHandler, ShellCompDirective } from '@bomb.sh/tab';
import addCompletion from '@bomb.sh/tab/commander';
import type { Command } from 'commander';
import { FUNCTIONS } from '../../../functions/index.js';
import { PRESETS } from '../../../functions/presets.js';

/** Adds `completion SHELL`, and the hidden `complete` that its scripts call. All other commands must be there. */
export function register(program: Command): void {
  const tab = addCompletion(program, { completionCommandName: 'completion' });

  const offer = (option: { handler?: OptionHandler } | undefined, handler: OptionHandler) =>
    option && Object.assign(option, { handler });
  offer(tab.options.get('preset'), (add) => PRESETS.forEach(({ name, functions }) => add(name, functions.join(', '))));
  offer(tab.options.get('only'), offerFunctions);
  offer(tab.commands.get('manifests')?.options.get('dry-run'), offerFunctions);

  // The library never lets the shell complete a file's name, which is what most arguments here are.
  const { ShellCompDirectiveDefault: files, ShellCompDirectiveNoFileComp: noFiles } = ShellCompDirective;
  Object.defineProperty(tab, 'directive', { get: () => (tab.completions.length > 0 ? noFiles : files), set() {} });
  program.commands
    .find((command) => command.name() === 'completion')
    ?.description('print a script that completes commands, flags and functions in your shell')
    .hook('postAction', ({ args: [shell] }) => {
      if (shell === 'bash') process.stdout.write('compopt -o default hubfn\n');
    });
}

// The built-in ones only: to know a project's, pressing Tab would have to run its code.
const offerFunctions: OptionHandler = (add) => {
  const earlier = /[^=]*,/.exec(process.argv.at(-1) ?? '')?.[0] ?? '';
  for (const { name, summary } of FUNCTIONS) add(earlier + name, summary);
};
