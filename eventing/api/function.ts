import * as z from 'zod';
import { extended, type Fields, isRecord } from '../kube/fields.js';
import { refTo } from '../kube/objects.js';
import type { Kind, ObjectName, ObjectRef } from '../kube/types.js';
import { Mistake, refuseUnknown } from '../support/options.js';
import type { Brake } from './brake.js';
import type { Context, Survey } from './context.js';
import type { Declaration, DeclarationSpec } from './declaration.js';
import { type Key, parseKey } from './key.js';
import type { Plan } from './plan.js';
import { kindIn, resolveDeclaration } from './resolve.js';

/** Each part of a declaration may be a function of the settings. */
type Declared<Settings> = {
  readonly [Part in keyof DeclarationSpec]: DeclarationSpec[Part] | ((settings: Settings) => DeclarationSpec[Part]);
};

/** What `defineFunction` takes. From `for` on, each part may also be a function of the settings. */
export interface FunctionSpec<Settings, Facts> extends Declared<Settings> {
  /** Also the name of its Service and its account. */
  readonly name: string;
  readonly summary: string;
  /** Its section of the settings file: a strict zod object whose every field is described. */
  readonly settings?: z.ZodType<Settings>;
  /** Seconds between sweeps. The default, 300, is long enough for Knative to scale the function to zero. */
  readonly tickSeconds?: number;
  /** The object on which a key's failures are recorded as Kubernetes Events, if not the one that the key names. */
  readonly subject?: (key: Key) => (ObjectName & { readonly kind: Kind }) | undefined;
  /**
   * Reads the current state of `key` and says what should change. It never writes, sleeps or reads a clock.
   * The runtime makes the changes and calls it again, until it asks for none. What it throws fails this key alone,
   * and is retried with backoff unless it is a `TerminalError`.
   */
  readonly plan: (key: Key, context: Context<Settings, Facts>) => Promise<Plan>;
  /** Runs once per sweep, on its snapshot, before any key is planned. */
  readonly survey?: (context: Omit<Context<Settings>, 'http'>) => Promise<Survey<Facts>>;
  /** @internal Rewrites its section of the settings so that it holds in a pod, where this machine's files are not. */
  readonly portable?: (section: Fields) => Fields;
}

/** A function with its settings applied: what the runtime runs and the manifests describe. Its keys are formatted. */
export interface HubFunction extends Declaration {
  readonly name: string;
  readonly summary: string;
  readonly tickSeconds: number;
  readonly subject: (key: string) => ObjectRef | undefined;
  readonly plan: (key: string, context: Omit<Context, 'settings'>) => Promise<Plan>;
  readonly survey?: (context: Omit<Context, 'settings' | 'http'>) => Promise<Survey>;
  /** @internal The runtime plans through it, where there is one. */
  readonly brake?: Brake;
}

/** What `defineFunction` returns. */
export interface FunctionDefinition {
  readonly name: string;
  readonly summary: string;
  /** @internal Its stack tells where the function was defined. */
  readonly origin: Error;
  /** @internal */
  readonly settings: z.ZodType;
  /** @internal */
  readonly portable: (section: unknown) => unknown;
  /** @internal Takes the function's section of the settings file. Throws a ZodError if it does not fit. */
  readonly configure: (section?: unknown) => HubFunction;
}

const DEFAULT_TICK_SECONDS = 300;

const DECLARED = ['for', 'owns', 'watches', 'access', 'emits', 'hosts', 'keys', 'grants', 'cautions'] as const;
const DESCRIBED = ['name', 'summary', 'settings', 'tickSeconds', 'subject', 'plan', 'survey'];
const INTERNAL = ['portable'];

/** Declares a function: what wakes it, what it may touch, and its plan. */
export function defineFunction<Settings = object, Facts = never>(
  spec: FunctionSpec<Settings, Facts>,
): FunctionDefinition {
  const { name, summary, survey } = spec;
  refuseUnknown(spec, [...DECLARED, ...DESCRIBED, ...INTERNAL], `function ${name}`);
  checkParts(spec);
  const schema = spec.settings ?? z.strictObject({});

  function configure(section: unknown = {}): HubFunction {
    const settings = schema.parse(section) as Settings;
    const declared = withSettings(spec, settings);
    const declaration = checkedDeclaration(name, declared);
    const subjectOf = spec.subject ?? ((key) => namedBy(key, declared, declaration));
    return {
      ...declaration,
      name,
      summary,
      tickSeconds: spec.tickSeconds ?? DEFAULT_TICK_SECONDS,
      subject(key) {
        const subject = subjectOf(parseKey(key));
        return subject && refTo(subject.kind, subject);
      },
      plan: (key, context) => spec.plan(parseKey(key), extended(context, { settings }) as Context<Settings, Facts>),
      survey: survey && ((context) => survey({ ...context, settings })),
    };
  }
  const portable = (section: unknown) => (spec.portable && isRecord(section) ? spec.portable(section) : section);
  return { name, summary, origin: new Error(), settings: schema, portable, configure };
}

function checkParts({
  name,
  summary,
  plan,
  settings,
  tickSeconds,
}: Partial<Record<keyof FunctionSpec<never, never>, unknown>>): void {
  const demand = (part: string, met: boolean, what: string) => {
    if (!met) throw new Mistake(`defineFunction: ${part} must be ${what}.`, part);
  };
  demand('name', typeof name === 'string', 'text');
  demand('summary', typeof summary === 'string', 'a line of text');
  demand('plan', typeof plan === 'function', 'a function: async plan(key, context) { ... }');
  demand('settings', settings === undefined || settings instanceof z.ZodType, 'a zod schema: z.strictObject({ ... })');
  demand(
    'tickSeconds',
    tickSeconds === undefined || (typeof tickSeconds === 'number' && tickSeconds >= 1),
    '1 or more',
  );
}

function withSettings<Settings>(spec: Declared<Settings>, settings: Settings): DeclarationSpec {
  const parts = DECLARED.map((part) => [part, typeof spec[part] === 'function' ? spec[part](settings) : spec[part]]);
  return Object.fromEntries(parts) as DeclarationSpec;
}

function checkedDeclaration(name: string, declared: DeclarationSpec): Declaration {
  try {
    return resolveDeclaration(declared);
  } catch (cause) {
    throw cause instanceof Mistake ? new Mistake(`function ${name}: ${cause.message}`, cause.word) : cause;
  }
}

function namedBy(key: Key, declared: DeclarationSpec, { watches }: Declaration) {
  const primary = declared.for && kindIn(declared.for);
  const kind = key.kind === undefined ? primary : watches.find((watch) => watch.kind.kind === key.kind)?.kind;
  return kind?.namespaced === (key.namespace !== undefined) ? { ...key, kind } : undefined;
}
