import type { HubFunction } from '../api/function.js';
import { type Message, type Plan, stepsOf, warn } from '../api/plan.js';
import { atSite, siteOf } from '../api/sites.js';
import { formatPath } from '../kube/fields.js';
import { sameKind } from '../kube/objects.js';
import { tidy } from '../replay/input/shape.js';
import { lineWith } from './source.js';

/**
 * The API server refuses a field that it does not know, but the in-memory hub takes any. A kind's schema need not name
 * every field, so only a near miss of one is reported, and only as a warning.
 */
export function spellChecker(fn: HubFunction): (key: string, plan: Plan) => Message[] {
  // Reports tell what a key's last plan says, and by then the write has been made.
  const found = new Map<string, Message[]>();
  return (key, plan) => {
    const fresh = misspeltFields(fn, plan);
    if (fresh.length > 0) found.set(key, fresh);
    return found.get(key) ?? [];
  };
}

function misspeltFields(fn: HubFunction, plan: Plan): Message[] {
  return stepsOf(plan).flatMap((change) => {
    if (change.type !== 'create' && change.type !== 'patch') return [];
    const kind = fn.access.find((access) => sameKind(access.kind, change.object))?.kind;
    if (!kind) return [];
    const fields = structuredClone(change.type === 'patch' ? change.patch : change.object);
    return tidy(fields, kind.schema).map(({ path, meant }) => {
      const site = lineWith(String(path.at(-1)), siteOf(change));
      return warn(atSite(site, `${kind.kind} has no field ${formatPath(path)}. Did you mean ${formatPath(meant)}?`));
    });
  });
}
