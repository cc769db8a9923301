import { parseArgs } from 'node:util';
import { asError, UsageError } from '../../eventing/support/errors.js';
import type { FunctionDefinition } from '../../eventing/api/function.js';
import { runProgram } from '../process/exit.js';
import { serve } from '../process/serve.js';
import { loadSetup } from '../settings/settings.js';

const text = { type: 'string' } as const;
const FLAGS = {
  config: text,
  kubeconfig: text,
  context: text,
  port: text,
  host: text,
  standalone: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
} as const;

/** The whole program of one function's bundle: `hubfn serve --only <it>`, without the rest of the CLI. */
export function serveAlone(definition: FunctionDefinition, allNames: readonly string[]): Promise<void> {
  return runProgram(async () => {
    const flags = parseFlags();
    const setup = await loadSetup([definition], { only: [definition.name], config: flags.config }, allNames);
    await serve(setup, { ...flags, dryRun: flags['dry-run'] });
  });
}

function parseFlags() {
  try {
    return parseArgs({ options: FLAGS }).values;
  } catch (cause) {
    const known = Object.keys(FLAGS).map((flag) => `--${flag}`);
    throw new UsageError(`${asError(cause).message}. The flags are ${known.join(', ')}.`, { cause });
  }
}
