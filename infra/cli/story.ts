import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { HubFunction } from '../../eventing/api/function.js';
import type { Focus } from '../../eventing/replay/report/focus.js';
import type { Printer } from '../../eventing/replay/report/printer.js';
import { Story } from '../../eventing/replay/report/story.js';
import { asError, UsageError } from '../../eventing/support/errors.js';
import { CLUSTERS } from '../../functions/_ocm/models/fleet.js';
import { parseKey, parseTime } from './flags.js';

export interface StoryFlags extends Focus {
  readonly diff?: boolean;
  readonly summary?: boolean;
  readonly html?: string;
}

/** The flags of `replay` that choose what is told, and how. None changes what is run. */
export function addStoryOptions(command: Command): void {
  command
    .option('--key <name>', 'tell only what concerns one cluster, or one NAMESPACE/NAME', parseKey)
    .option('--since <time>', 'tell only what happens from this time on', parseTime)
    .option('--until <time>', 'tell only what happens up to this time', parseTime)
    .addOption(new Option('--summary', 'tell it on one screen, instead of step by step').conflicts('diff'))
    .option('--html <file>', 'write the steps as one self-contained web page, instead of printing them', parsePage);
}

export function storyFor(flags: StoryFlags, printer: Printer, actors?: readonly HubFunction[]): Story {
  const { key, since, until, diff, summary, html } = flags;
  if (since && until && since > until) throw new UsageError('--since is later than --until. Swap them.');
  const write = (file: string) => (page: string) => {
    try {
      writeFileSync(file, page);
    } catch (cause) {
      throw new UsageError(`Cannot write ${file}: ${asError(cause).message}. Choose another --html.`, { cause });
    }
    printer.line(0, `Wrote ${file}. Open it in a browser.`);
  };
  const onPage = html === undefined ? undefined : write(html);
  return new Story(printer, { key, since, until, diff, summary, actors, onPage, fleet: CLUSTERS });
}

// The ending is required so that `--html night.jsonl`, with the page's name forgotten, cannot overwrite a recording.
function parsePage(file: string): string {
  if (!/\.html?$/i.test(file))
    throw new InvalidArgumentError('Give the name of the page to write, such as night.html.');
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch {
    throw new InvalidArgumentError(`The folder ${dirname(file)} does not exist, or cannot be written to.`);
  }
  return file;
}
