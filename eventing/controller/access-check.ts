import type { Reader } from '../api/context.js';
import { type Access, type AccessVerb, isRead } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { formatPath } from '../kube/fields.js';
import { describe, refTo, sameKind } from '../kube/objects.js';
import { issuesIn } from '../kube/schema.js';
import { inScope, nameInScope, within } from '../kube/scope.js';
import { faultInSelector, type LabelSelector, requirementsOf, selectorOf, selectsAllOf } from '../kube/selector.js';
import type { Kind, KubeObject, ObjectName, Reader as HubReader, Scope, TypeMeta } from '../kube/types.js';
import { TerminalError } from '../support/errors.js';
import { refuseUnknown } from '../support/options.js';

/** A function went beyond its declaration. Its generated RBAC would refuse too, so this fails on a laptop first. */
function undeclared(fn: HubFunction, verb: AccessVerb, type: TypeMeta, what: string): Error {
  // A stated read replaces all that `for`, `owns` and `watches` imply for the kind, so the line must keep that.
  const kept = isRead(verb) ? fn.access.filter(({ kind }) => sameKind(kind, type)).flatMap(({ verbs }) => verbs) : [];
  const named = fn.access.flatMap(({ kind, scope }) => (sameKind(kind, type) ? (scope.name ?? []) : []));
  const limit = named.length > 0 ? ` Its declaration names only ${[...new Set(named)].join(', ')}.` : '';
  const verbs = [...new Set([verb, ...kept])].map((one) => `'${one}'`).join(', ');
  return new TerminalError(
    `${fn.name} may not ${verb} ${what}.${limit} Add to its access: { kind: ${type.kind}, verbs: [${verbs}] }`,
  );
}

export function requireAccess(fn: HubFunction, verb: AccessVerb, type: TypeMeta, name: ObjectName): Access {
  const access = fn.access.find(
    ({ kind, verbs, scope }) => sameKind(kind, type) && verbs.includes(verb) && nameInScope(scope, name),
  );
  if (!access) throw undeclared(fn, verb, type, describe(refTo(type, name)));
  return access;
}

/** The entry that allows a list. One that holds all of `wanted` is preferred; any other narrows it. */
export function listAccess(fn: HubFunction, type: TypeMeta, wanted: Scope): Access | undefined {
  const { namespace } = wanted;
  const allowing = fn.access.filter(
    ({ kind, verbs, scope }) =>
      sameKind(kind, type) &&
      verbs.includes('list') &&
      (scope.namespace ?? namespace) === (namespace ?? scope.namespace),
  );
  return allowing.find(({ scope }) => within(wanted, scope)) ?? allowing[0];
}

export interface CheckOptions {
  /** Leaves malformed objects out of lists instead of failing, for a view of the whole fleet. */
  readonly skipMalformed?: boolean;
}

/** The reader that a plan gets: it sees only what the function declared, and only objects of the expected shape. */
export function checkedReader(fn: HubFunction, kube: HubReader, { skipMalformed }: CheckOptions = {}): Reader {
  return {
    async get(kind, name) {
      const { metadataOnly } = requireAccess(fn, 'get', kind, name);
      const object = await kube.get(kind, name, { metadataOnly });
      return object && checked(kind, object);
    },

    async list(kind, options = {}) {
      checkListOptions(kind, options);
      const access = listAccess(fn, kind, options);
      if (!access) throw undeclared(fn, 'list', kind, kind.plural);
      const { scope, metadataOnly } = access;
      const listed = await kube.list(kind, {
        ...scope,
        namespace: options.namespace ?? scope.namespace,
        name: options.name ?? scope.name,
        selector: bothOf(scope.selector, options.selector),
        metadataOnly,
      });
      const objects = listed.filter((object) => inScope(scope, object));
      return skipMalformed ? objects.filter((object) => !faultIn(kind, object)) : objects.map((o) => checked(kind, o));
    },
  };
}

function checkListOptions({ kind, plural, namespaced }: Kind, options: Scope): void {
  const where = `A list of ${plural}`;
  refuseUnknown(options, ['namespace', 'name', 'selector'], where);
  if (options.namespace !== undefined && !namespaced) throw new TerminalError(`${where}: ${kind} has no namespace.`);
  const fault = options.selector && faultInSelector(options.selector);
  if (fault) throw new TerminalError(`${where}: in its selector, ${fault}.`);
}

function bothOf(a: LabelSelector | undefined, b: LabelSelector | undefined): LabelSelector | undefined {
  return selectsAllOf(a, b) ? b : selectorOf([...requirementsOf(a), ...requirementsOf(b)]);
}

function checked<T extends KubeObject>(kind: Kind<T>, object: T): T {
  const fault = faultIn(kind, object);
  if (fault) throw new TerminalError(`${describe(object)}: ${fault}. Correct the field or remove it.`);
  return object;
}

/** Objects never change, and a replay or a cached sweep reads the same ones again and again. */
const passed = new WeakMap<KubeObject, Kind>();

function faultIn(kind: Kind, object: KubeObject): string | undefined {
  if (passed.get(object) === kind) return undefined;
  const [issue] = issuesIn(kind.schema, object);
  if (!issue) passed.set(object, kind);
  return issue && `${formatPath(issue.path)}: ${issue.message}`;
}
