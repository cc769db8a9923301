import type { Access, AccessVerb } from '../api/declaration.js';
import { InvalidObjectError } from '../support/errors.js';
import type { HubFunction } from '../api/function.js';
import { formatPath } from '../kube/fields.js';
import { describe, refTo, sameKind } from '../kube/objects.js';
import { issuesIn } from '../kube/schema.js';
import { inScope, nameInScope } from '../kube/scope.js';
import type { Kind, KubeObject, ListOptions, ObjectName, Reader, TypeMeta } from '../kube/types.js';

/** A function went beyond its declaration. Its generated RBAC would refuse too, so this fails on a laptop first. */
export class UndeclaredAccessError extends Error {
  override readonly name = 'UndeclaredAccessError';

  constructor(fn: HubFunction, verb: AccessVerb, what: string) {
    super(`${fn.name} may not ${verb} ${what}. Add that to the access in its declaration.`);
  }
}

export function requireAccess(fn: HubFunction, verb: AccessVerb, type: TypeMeta, name: ObjectName): Access {
  const access = fn.access.find(
    ({ kind, verbs, scope }) => sameKind(kind, type) && verbs.includes(verb) && nameInScope(scope, name),
  );
  if (!access) throw new UndeclaredAccessError(fn, verb, describe(refTo(type, name)));
  return access;
}

export function listAccess(fn: HubFunction, type: TypeMeta, namespace: string | undefined): Access | undefined {
  return fn.access.find(
    ({ kind, verbs, scope }) =>
      sameKind(kind, type) &&
      verbs.includes('list') &&
      (scope.namespace ?? namespace) === (namespace ?? scope.namespace),
  );
}

export interface GuardOptions {
  /** Leaves malformed objects out of lists instead of failing, for a view of the whole fleet. */
  readonly skipMalformed?: boolean;
}

/** The reader that a plan gets: it sees only what the function declared, and only objects of the expected shape. */
export function guardedReader(fn: HubFunction, kube: Reader, { skipMalformed }: GuardOptions = {}): Reader {
  return {
    async get(kind, name) {
      const { metadataOnly } = requireAccess(fn, 'get', kind, name);
      const object = await kube.get(kind, name, { metadataOnly });
      return object && checked(kind, object);
    },

    async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}) {
      const access = listAccess(fn, kind, options.namespace);
      if (!access) throw new UndeclaredAccessError(fn, 'list', kind.plural);
      const { scope, metadataOnly } = access;
      const listed = await kube.list(kind, {
        namespace: options.namespace ?? scope.namespace,
        name: options.name ?? scope.name,
        labels: options.labels ? { ...scope.labels, ...options.labels } : scope.labels,
        metadataOnly,
      });
      const objects = listed.filter((object) => inScope(scope, object));
      return skipMalformed ? objects.filter((object) => !faultIn(kind, object)) : objects.map((o) => checked(kind, o));
    },
  };
}

function checked<T extends KubeObject>(kind: Kind<T>, object: T): T {
  const fault = faultIn(kind, object);
  if (fault) throw new InvalidObjectError(`${describe(object)}: ${fault}. Correct the field or remove it.`);
  return object;
}

function faultIn(kind: Kind, object: KubeObject): string | undefined {
  const [issue] = issuesIn(kind.schema, object);
  return issue && `${formatPath(issue.path)}: ${issue.message}`;
}
