import * as z from 'zod';
import type { Access, Watch } from './declaration.js';
import { extended, type Fields, isRecord } from '../kube/fields.js';
import type { PolicyRule } from '../kube/kinds.js';
import type { ObjectRef, Reader } from '../kube/types.js';
import type { Plan } from './plan.js';

export interface Context<Settings = unknown, Facts = unknown> {
  readonly kube: Reader;
  readonly settings: Settings;
  readonly now: Date;
  /** What the latest sweep's survey found. Absent until this process has swept. */
  readonly survey?: Facts;
  /** A sweep is only asking whether this key needs a run, so a read that lists cannot serve may be skipped. */
  readonly screening: boolean;
  /** False in a replay, where nothing may open a connection. */
  readonly online: boolean;
}

export interface Gauge {
  /** The metric's name, after `hubfn_`. */
  readonly name: string;
  readonly help: string;
  readonly samples: readonly { readonly labels?: Record<string, string>; readonly value: number }[];
}

/** What can only be seen by looking at all keys together. */
export interface Survey<Facts = unknown> {
  readonly facts?: Facts;
  readonly gauges?: readonly Gauge[];
  readonly warnings?: readonly string[];
}

/** A rule that holds in one namespace, or without one, everywhere. */
export type Grant = PolicyRule & { readonly namespace?: string };

/** Everything that a function listens to and touches. Sources, Triggers, routing and RBAC all derive from it. */
export interface Declaration {
  readonly watches: readonly Watch[];
  readonly access: readonly Access[];
  /** Rights that its account needs but its plan never uses, such as those it hands on in a role. */
  readonly grants: readonly Grant[];
  /** What an administrator should know before deploying it. */
  readonly cautions: readonly string[];
}

type FromSettings<Settings, T> = T | ((settings: Settings) => T);

type Declared<Settings> = { readonly [Part in keyof Declaration]: FromSettings<Settings, Declaration[Part]> };

export interface FunctionSpec<Settings, Facts>
  extends Pick<Declared<Settings>, 'watches' | 'access'>, Partial<Pick<Declared<Settings>, 'grants' | 'cautions'>> {
  readonly name: string;
  readonly summary: string;
  /** A strict object whose every field is described. */
  readonly settings?: z.ZodType<Settings>;
  /** Rewrites its section of the settings so that it holds in a pod, where this machine's files are not. */
  readonly portable?: (section: Fields) => Fields;
  /** Runs when no functions are chosen by name. */
  readonly byDefault?: boolean;
  /** Functions that do the same job another way, and so cannot run beside this one. */
  readonly alternativeTo?: readonly string[];
  /** Seconds between sweeps. The default is long enough for Knative to scale the function to zero. */
  readonly tickSeconds?: number;
  /** The object that a key stands for, on which failures are recorded as Kubernetes Events. */
  readonly subject?: (key: string, settings: Settings) => ObjectRef | undefined;
  /**
   * Reads the current state of `key` and says what should change. It never writes, sleeps or reads a clock.
   * The runtime makes the changes and calls it again, until it asks for none. To throw is to fail this key alone.
   */
  readonly plan: (key: string, context: Context<Settings, Facts>) => Promise<Plan>;
  /** Runs once per sweep, on its snapshot, before any key is planned. */
  readonly survey?: (context: Context<Settings>) => Promise<Survey<Facts>>;
}

/** A function with its settings applied: what the runtime runs and the manifests describe. */
export interface HubFunction extends Declaration {
  readonly name: string;
  readonly summary: string;
  readonly tickSeconds: number;
  readonly subject: (key: string) => ObjectRef | undefined;
  readonly plan: (key: string, context: Omit<Context, 'settings'>) => Promise<Plan>;
  readonly survey?: (context: Omit<Context, 'settings'>) => Promise<Survey>;
}

export interface FunctionDefinition {
  readonly name: string;
  readonly summary: string;
  readonly byDefault: boolean;
  readonly alternativeTo: readonly string[];
  readonly settings: z.ZodType;
  readonly portable: (section: unknown) => unknown;
  /** Takes the function's section of the settings file. Throws a ZodError if it does not fit. */
  readonly configure: (section?: unknown) => HubFunction;
}

const DEFAULT_TICK_SECONDS = 300;

export function defineFunction<Settings = object, Facts = never>(
  spec: FunctionSpec<Settings, Facts>,
): FunctionDefinition {
  const { name, summary, byDefault = false, alternativeTo = [], survey } = spec;
  const schema = spec.settings ?? z.strictObject({});

  function configure(section: unknown = {}): HubFunction {
    const settings = schema.parse(section) as Settings;
    const resolve = <T>(part: FromSettings<Settings, readonly T[]> = []) =>
      typeof part === 'function' ? part(settings) : part;
    return {
      name,
      summary,
      tickSeconds: spec.tickSeconds ?? DEFAULT_TICK_SECONDS,
      watches: resolve(spec.watches),
      access: resolve(spec.access),
      grants: resolve(spec.grants),
      cautions: resolve(spec.cautions),
      subject: (key) => spec.subject?.(key, settings),
      plan: (key, context) => spec.plan(key, extended(context, { settings }) as Context<Settings, Facts>),
      survey: survey && ((context) => survey({ ...context, settings })),
    };
  }
  const portable = (section: unknown) => (spec.portable && isRecord(section) ? spec.portable(section) : section);
  return { name, summary, byDefault, alternativeTo, settings: schema, portable, configure };
}
