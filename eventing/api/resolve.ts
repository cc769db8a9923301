import { isFieldPath } from '../kube/field-path.js';
import { isRecord } from '../kube/fields.js';
import { isObjectName } from '../kube/names.js';
import { sameKind } from '../kube/objects.js';
import { within } from '../kube/scope.js';
import { faultInSelector } from '../kube/selector.js';
import type { Kind, Scope } from '../kube/types.js';
import { Mistake, refuseUnknown } from '../support/options.js';
import { suggest } from '../support/spelling.js';
import {
  type Access,
  type AccessSpec,
  type AccessVerb,
  type Declaration,
  type DeclarationSpec,
  EVENT_VERBS,
  type EventVerb,
  isRead,
  type KeyMapper,
  type Watch,
  type WatchSpec,
} from './declaration.js';
import { grantsFor, resolveHosts } from './http.js';
import { formatKey } from './key.js';

const READ = ['get', 'list'] as const;
const MANAGE = [...READ, 'create', 'patch', 'delete'] as const;
const ACCESS_VERBS = [...MANAGE, 'patch/status', 'patch/approval'];
const SCOPE_OPTIONS = ['namespace', 'name', 'namePrefix', 'nameSuffix', 'nameContains', 'selector'];

/** An entry of `for`, `owns` or `watches`. */
interface Source {
  readonly part: 'for' | 'owns' | 'watches';
  readonly kind: Kind;
  readonly scope: Scope;
  readonly events: readonly EventVerb[];
  readonly fields?: readonly string[];
  readonly key: NonNullable<WatchSpec['key']>;
  readonly hasDefaultKey: boolean;
}

/** Checks a declaration, and works out what it implies. Throws a Mistake that says which part is wrong. */
export function resolveDeclaration(spec: DeclarationSpec): Declaration {
  const { owns = [], watches = [], emits = [], keys = [], grants = [], cautions = [] } = spec;
  const primary = spec.for && sourceOf('for', spec.for);
  const sources = [
    ...(primary ? [primary] : []),
    ...owns.map((entry) => sourceOf('owns', entry, primary?.kind)),
    ...watches.map((entry) => sourceOf('watches', entry, primary?.kind)),
  ];
  if (sources.length + keys.length === 0) throw new Mistake('nothing would ever wake it. Give it a "for".', 'name');

  const access = withImplied((spec.access ?? []).map(accessOf), sources);
  const hosts = resolveHosts(spec.hosts);
  return {
    watches: sources.map((source) => watchOf(source, access)),
    access,
    emits,
    hosts,
    keys: keys.map(formatKey),
    grants: [...grants, ...grantsFor(hosts)],
    cautions,
  };
}

export function kindIn(entry: Kind | { readonly kind: Kind }): Kind {
  return isKind(entry) ? entry : entry.kind;
}

function isKind(entry: unknown): entry is Kind {
  return isRecord(entry) && 'plural' in entry;
}

function sourceOf(part: Source['part'], entry: Kind | WatchSpec, primary?: Kind): Source {
  const spec: WatchSpec = isKind(entry) ? { kind: entry } : entry;
  const where = checkEntry(part, spec, part === 'for' ? ['events', 'fields'] : ['events', 'fields', 'key']);
  const {
    kind,
    events = part === 'owns' ? (['update', 'delete'] as const) : EVENT_VERBS,
    fields,
    key,
    ...scope
  } = spec;
  checkWords(events, EVENT_VERBS, `${where} has no event`);
  if (events.length === 0) throw new Mistake(`${where} has no events. To only read it, move it to access.`, 'events');
  const odd = fields?.find((path) => !isFieldPath(path));
  if (odd !== undefined)
    throw new Mistake(`${where}: ${odd} is not a field such as spec or metadata.labels[team].`, part);
  return {
    part,
    kind,
    scope,
    events,
    fields,
    key: key ?? defaultKey(kind, primary ?? kind, where),
    hasDefaultKey: !key,
  };
}

// An event carries no owner references, so a child's name has to tell whose it is.
function defaultKey(kind: Kind, primary: Kind, where: string): KeyMapper {
  if (kind.namespaced === primary.namespaced) return (name) => name;
  if (kind.namespaced) return ({ namespace }) => ({ name: namespace });
  throw new Mistake(`${where} has no namespace to tell which ${primary.kind} it concerns. Give it a key.`, kind.kind);
}

function accessOf(spec: AccessSpec): Access {
  const where = checkEntry('access', spec, ['verbs', 'optional', 'metadataOnly']);
  const { kind, verbs = [], optional = false, metadataOnly = false, ...scope } = spec;
  checkWords(verbs, ACCESS_VERBS, `${where} has no verb`);
  return { kind, verbs, scope, optional, metadataOnly };
}

function withImplied(stated: readonly Access[], sources: readonly Source[]): Access[] {
  const access = [...stated];
  for (const { part, kind, scope } of sources) {
    const own = stated.filter((entry) => sameKind(entry.kind, kind));
    if (own.some(({ verbs }) => verbs.some(isRead))) continue;

    const implied: readonly AccessVerb[] = part === 'owns' ? MANAGE : READ;
    const twin = access.find((a) => sameKind(a.kind, kind) && within(a.scope, scope) && within(scope, a.scope));
    const entry = {
      kind,
      scope,
      verbs: [...new Set([...implied, ...(twin?.verbs ?? [])])],
      optional: own.some(({ optional }) => optional),
      metadataOnly: own.some(({ metadataOnly }) => metadataOnly),
    };
    access[twin ? access.indexOf(twin) : access.length] = entry;
  }

  const idle = stated.find(({ kind }) => access.every((a) => !sameKind(a.kind, kind) || a.verbs.length === 0));
  if (idle) throw new Mistake(`access: ${idle.kind.kind} allows nothing. Give it verbs.`, 'access');
  return access.filter(({ verbs }) => verbs.length > 0);
}

function watchOf(
  { part, kind, scope, events, fields: stated, key, hasDefaultKey }: Source,
  access: readonly Access[],
): Watch {
  const reads = access.filter((entry) => sameKind(entry.kind, kind) && entry.verbs.some(isRead));
  // A list shows only what exists. That tells of a key if the function cares when such an object appears, or made it.
  const tellsOfKeys = typeof key === 'function' && (part !== 'watches' || events.includes('add'));
  const fields = stated ?? (reads.every(({ metadataOnly }) => metadataOnly) ? ['metadata'] : undefined);
  const isChild = key !== 'all' && access.some((entry) => sameKind(entry.kind, kind) && entry.verbs.includes('create'));
  return {
    kind,
    scope,
    verbs: events,
    swept: tellsOfKeys && reads.some(({ verbs }) => verbs.includes('list')),
    ...(fields && events.includes('update') && { fields }),
    ...((hasDefaultKey || isChild) && { skipsOwnWrites: true }),
    keysOf({ namespace = '', name }) {
      if (key === 'self') return [formatKey({ kind: kind.kind, namespace, name })];
      const keys = key === 'all' ? key : (key({ namespace, name }) ?? []);
      if (keys === 'all') return keys;
      return [keys].flat().flatMap((one) => (isObjectName(one.name) ? formatKey(one) : []));
    },
  };
}

/** Returns how messages name the entry. */
function checkEntry(part: string, entry: (Scope & { kind?: Partial<Kind> }) | undefined, more: string[]): string {
  if (!entry?.kind?.plural) throw new Mistake(`an entry of ${part} has no kind. Import one, or use defineKind.`, part);
  const { kind, namespace, selector } = entry;
  const where = `${part}: ${kind.kind ?? ''}`;
  refuseUnknown(entry, ['kind', ...SCOPE_OPTIONS, ...more], where);
  if (namespace !== undefined && !kind.namespaced)
    throw new Mistake(`${where} has no namespace. Remove it.`, 'namespace');
  const fault = selector && faultInSelector(selector);
  if (fault) throw new Mistake(`${where}: in its selector, ${fault}.`, 'selector');
  return where;
}

function checkWords(words: readonly string[], known: readonly string[], complaint: string): void {
  const unknown = words.find((word) => !known.includes(word));
  if (unknown !== undefined) throw new Mistake(`${complaint} ${unknown}. ${suggest(unknown, known)}`, unknown);
}
