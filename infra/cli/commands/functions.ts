import type { Command } from 'commander';
import * as z from 'zod';
import { type Access, EVENT_VERBS, isRead, type Watch } from '../../../eventing/api/declaration.js';
import type { FunctionDefinition, HubFunction } from '../../../eventing/api/function.js';
import type { Scope } from '../../../eventing/kube/types.js';
import { formatSelector } from '../../../eventing/kube/selector.js';
import { formatDuration } from '../../../eventing/kube/time.js';
import { printable } from '../../../eventing/support/text.js';
import { DEFAULT_FUNCTIONS } from '../../../functions/presets.js';
import { type Catalogue, isChosen, named, namesIn } from '../../settings/choice.js';
import { runtimeSettings } from '../../settings/settings.js';
import { catalogueFor, type GlobalOptions, setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('functions')
    .description('show what each function watches, writes and can be told')
    .action(async (_options, command: Command) => {
      const options = command.optsWithGlobals<GlobalOptions>();
      const only = isChosen(options) ? namesIn(options) : undefined;
      const catalogue = await catalogueFor(command);
      // Without a file there is nothing to check, and a function that needs settings can still be described.
      const sections = options.config === undefined ? {} : (await setupFor(command, catalogue)).sections;
      process.stdout.write(describeFunctions(catalogue, only, sections));
    });
}

/** What `hubfn functions` prints. All of it comes from the declarations. */
function describeFunctions(
  { definitions, listed }: Catalogue,
  only: readonly string[] | undefined,
  sections: Readonly<Record<string, unknown>>,
): string {
  const shown = (only ?? listed)?.map((name) => named(definitions, name, 'function')) ?? definitions;
  const runtime = [
    'runtime: the settings section that applies to all',
    ...rows('settings', settingsOf(runtimeSettings)),
  ];
  const blocks = [
    ...shown.map((definition) => describeFunction(definition, sections[definition.name], listed ?? DEFAULT_FUNCTIONS)),
    ...(only ? [] : [runtime]),
  ];
  return printable(blocks.map((lines) => `${lines.join('\n')}\n`).join('\n'));
}

function describeFunction(definition: FunctionDefinition, section: unknown, defaults: readonly string[]): string[] {
  const { name, summary, settings } = definition;
  const fn = settings.safeParse(section ?? {}).success ? definition.configure(section ?? {}) : undefined;
  return [
    `${name}${defaults.includes(name) ? ' (default)' : ''}: ${summary}`,
    ...(fn ? declarationOf(fn) : rows('watches', ['what its required settings say: pass --config to see it'])),
    ...rows('settings', settingsOf(settings)),
  ];
}

function declarationOf({ watches, access, tickSeconds, cautions }: HubFunction): string[] {
  return [
    ...rows('watches', watches.map(describeWatch)),
    ...rows('sweeps', [`every ${formatDuration(tickSeconds)}`]),
    ...rows('reads', access.filter((entry) => writeVerbs(entry).length === 0).map(describeAccess)),
    ...rows('writes', access.filter((entry) => writeVerbs(entry).length > 0).map(describeAccess)),
    ...rows('caution', cautions),
  ];
}

function describeWatch({ kind, scope, verbs }: Watch): string {
  return `${kind.kind}${describeScope(scope)}${verbs.length < EVENT_VERBS.length ? `: ${verbs.join(', ')}` : ''}`;
}

function describeAccess(access: Access): string {
  const verbs = writeVerbs(access).join(', ');
  const notes = [access.metadataOnly ? 'metadata only' : [], access.optional ? 'if installed' : []].flat().join(', ');
  return `${access.kind.kind}${describeScope(access.scope)}${verbs && `: ${verbs}`}${notes && ` (${notes})`}`;
}

function writeVerbs({ verbs }: Access): string[] {
  return verbs.filter((verb) => !isRead(verb));
}

function describeScope({ namespace, name, namePrefix = '', nameSuffix = '', nameContains, selector }: Scope): string {
  const middle = nameContains ? `*${nameContains}*` : '*';
  const pattern = name ?? ((namePrefix + nameSuffix || nameContains) && namePrefix + middle + nameSuffix);
  const parts = [pattern, namespace && `in ${namespace}`, selector && `labelled ${formatSelector(selector)}`];
  return parts.map((part) => (part ? ` ${part}` : '')).join('');
}

function settingsOf(schema: z.ZodType): string[] {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return Object.entries(properties).flatMap(([name, setting]) => {
    if (typeof setting === 'boolean') return [];
    const fallback = setting.default === undefined ? 'optional' : `default ${JSON.stringify(setting.default)}`;
    return `${name} (${required.includes(name) ? 'required' : fallback}): ${setting.description ?? ''}`;
  });
}

function rows(heading: string, lines: readonly string[]): string[] {
  return lines.map((line, i) => `  ${(i === 0 ? heading : '').padEnd(10)}${line}`);
}
