import { type Command, Option } from 'commander';
import { ConfigMap } from '../../../eventing/kube/kinds.js';
import { toJson } from '../../../eventing/replay/report/list.js';
import type { Printer } from '../../../eventing/replay/report/printer.js';
import { adviceFor, ask, listRollouts, type Rollout, takes } from '../../../eventing/rollout/overview.js';
import type { Request } from '../../../eventing/rollout/record.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { suggest } from '../../../eventing/support/spelling.js';
import { counted, someOf } from '../../../eventing/support/text.js';
import { connect } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import { printerOn } from '../files.js';
import { stateOption } from '../flags.js';
import { type HubChoice, lookAt } from '../hub-or-state.js';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';
import { redact } from '../redact.js';

export function register(program: Command): void {
  const rollout = program.command('rollout').description('see and steer a fleet-wide change that goes out in waves');
  const verb = (name: string, description: string, which: string) =>
    rollout.command(name).description(description).argument('[function]', which).addOption(namespaceOption());

  verb('status', "show each function's latest rollout", 'only this function')
    .addOption(stateOption('what the hub holds, instead of a live hub'))
    .addOption(new Option('-o, --output <format>', 'print the rollouts as data, with every cluster').choices(['json']))
    .action(async (name: string | undefined, _options, command: Command) => {
      const [setup, flags] = [await setupFor(command), command.optsWithGlobals<HubChoice & { output?: 'json' }>()];
      const { namespace } = setup.runtime;
      const all = await lookAt(setup, flags, [ConfigMap], (hub) => listRollouts(hub, namespace));
      const [rollouts, printer] = [named(all, name, setup), printerOn(process.stdout)];
      if (flags.output) process.stdout.write(`${toJson(redact({ rollouts }))}\n`);
      else if (rollouts.length === 0) printer.line(0, `No rollout is on record in namespace ${namespace}.`);
      else for (const one of rollouts) printRollout(one, printer);
    });

  verb('approve', 'let a rollout that is stopped, paused or awaiting approval go on', 'needed if several are held')
    .option('--all', 'send it to all remaining clusters at once, with no further wave')
    .action((name: string | undefined, { all }: { all?: boolean }, command: Command) =>
      request(all ? 'approve-all' : 'approve', name, command),
    );

  verb('pause', 'hold a rollout where it is, until it is approved', 'default: all that are under way').action(
    (name: string | undefined, _options, command: Command) => request('pause', name, command),
  );
}

const DONE: Readonly<Record<Request, string>> = {
  approve: 'approved',
  'approve-all': 'approved for all clusters',
  pause: 'paused',
};

async function request(request: Request, name: string | undefined, command: Command): Promise<void> {
  const setup = await setupFor(command);
  const { namespace } = setup.runtime;
  const client = await connect(command.optsWithGlobals(), setup.runtime);
  try {
    const rollouts = named(await listRollouts(client, namespace), name, setup);
    const due = rollouts.filter((rollout) => takes(rollout, request));
    const states = (some: readonly Rollout[]) => some.map((one) => `${one.function} is ${stateOf(one)}`).join(', ');
    if (due.length === 0) {
      const found = states(rollouts) || `no rollout is on record in namespace ${namespace}`;
      throw new UsageError(`There is nothing to be ${DONE[request]}: ${found}.`);
    }
    if (due.length > 1 && request !== 'pause') throw new UsageError(`Name the function to approve: ${states(due)}.`);

    for (const rollout of due) {
      if (!(await ask(client, namespace, rollout, request))) {
        throw new Error(`${rollout.function}'s rollout has just moved on. Look at it again: hubfn rollout status`);
      }
      printerOn(process.stdout).line(0, `${rollout.function}: the rollout of ${rollout.cause} is ${DONE[request]}.`);
    }
  } finally {
    client.close();
  }
}

function named(rollouts: readonly Rollout[], name: string | undefined, { definitions }: Setup): readonly Rollout[] {
  if (name === undefined) return rollouts;
  const names = [...new Set([...rollouts.map((rollout) => rollout.function), ...definitions.map((fn) => fn.name)])];
  if (!names.includes(name)) throw new UsageError(`There is no function ${name}. ${suggest(name, names)}`);
  return rollouts.filter((rollout) => rollout.function === name);
}

function stateOf({ state, request }: Rollout): string {
  return request ? `${state} (${DONE[request]}, which the function has yet to see)` : state;
}

const MOST_WAVES = 12;

function printRollout(rollout: Rollout, printer: Printer): void {
  const { since, cause, message, wave: opened, waves, reached, waiting } = rollout;
  const advice = adviceFor(rollout);
  printer.line(0, ['cyan', `${rollout.function}:`], [advice ? 'red' : 'green', stateOf(rollout)], `since ${since}`);
  if (waves.length > 0) printer.line(1, `${cause} has reached ${reached} of ${counted(reached + waiting, 'cluster')}`);
  printer.line(1, message);

  const first = Math.max(0, Math.min(opened - MOST_WAVES / 2, waves.length - MOST_WAVES));
  for (const [i, wave] of [...waves.entries()].slice(first, first + MOST_WAVES)) {
    const stage = i + 1 < opened ? 'done   ' : i + 1 === opened ? 'current' : 'waiting';
    printer.line(2, ['dim', `wave ${i + 1}`], stage, `${counted(wave.length, 'cluster')}: ${someOf(wave)}`);
  }
  if (advice) printer.line(1, ['yellow', '→'], advice);
}
