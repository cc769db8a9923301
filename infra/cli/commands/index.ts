import type { Command } from 'commander';

/** Each module holds a command's flags and its wiring. */
const COMMANDS: Record<string, () => Promise<{ register: (program: Command) => void }>> = {
  replay: () => import('./replay.js'),
  plan: () => import('./plan.js'),
  record: () => import('./record.js'),
  serve: () => import('./serve.js'),
  dev: () => import('./dev.js'),
  watch: () => import('./watch.js'),
  manifests: () => import('./manifests.js'),
  status: () => import('./status.js'),
  rollout: () => import('./rollout.js'),
  doctor: () => import('./doctor.js'),
  functions: () => import('./functions.js'),
  init: () => import('./init.js'),
  new: () => import('./new.js'),
  build: () => import('./build.js'),
  kind: () => import('./kind.js'),
};

/** Loads the command that `args` begin with, so that it pays for no other. Without one, help and completion need them all. */
export async function registerCommands(program: Command, [first = '']: readonly string[]): Promise<void> {
  const named = Object.hasOwn(COMMANDS, first) && COMMANDS[first];
  const all = [...Object.values(COMMANDS), () => import('./completion.js')];
  for (const load of named ? [named] : all) (await load()).register(program);
}
