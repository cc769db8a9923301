import { isDeepStrictEqual } from 'node:util';
import type { Deployment } from 'hubfn/kinds';
import { type Demand, demandsOf } from './arguments.js';
import type { Sections } from './settings.js';

export function argumentsOf({ spec }: Deployment): string[] {
  const containers = spec?.template.spec?.containers ?? [];
  const container = containers.find(({ name }) => name === 'hub-registration-controller') ?? containers[0];
  return [...(container?.command ?? []), ...(container?.args ?? [])];
}

/** What the registration controller, given `args`, does otherwise than these functions with these settings. */
export function differences(args: readonly string[], functions: Sections, ignore: readonly string[]): Demand[] {
  return demandsOf(args).filter((demand) => !ignore.includes(demand.source) && !isMet(demand, functions));
}

export function explain(demand: Demand): string {
  switch (demand.type) {
    case 'setting':
      return `to match its ${demand.source}, ${demand.section}.${demand.key} must be ${JSON.stringify(demand.value)}`;
    case 'function':
      return `its feature gate ${demand.source} needs --only ${demand.name}`;
    case 'unmet':
      return demand.why;
  }
}

// hubfn's defaults are those of the Go controller.
const DEFAULTS = demandsOf([]).filter((demand) => demand.type === 'setting');

function isMet(demand: Demand, functions: Sections): boolean {
  if (demand.type !== 'setting') return demand.type === 'function' && demand.name in functions;
  const { section, key, value } = demand;
  const ours = functions[section]?.[key] ?? DEFAULTS.find((other) => other.key === key)?.value;
  return isDeepStrictEqual(comparable(key, ours), comparable(key, value));
}

function comparable(key: string, value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  // Any version reaches the same objects, and hubfn's entry may name the kind as well. Only this list has an order.
  if (key === 'cleanupResources')
    return value.map((entry) =>
      String(entry)
        .split('/')
        .filter((_, i) => i % 2 === 0),
    );
  return new Set(value);
}
