import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { loadAll, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { asError, UsageError } from '../../support/errors.js';
import { suggest } from '../../support/spelling.js';
import { formatPath } from '../fields.js';

// To Go, a field that is null or empty is one that is not there.
const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === '' ? undefined : (value ?? undefined)), schema.optional());
const word = z.union([z.string(), z.number(), z.boolean(), z.date()]).transform(String);
const text = optional(word);
const flag = optional(z.union([z.boolean(), z.stringbool()]));
const texts = optional(z.array(word));
const entries = optional(z.array(z.looseObject({ name: text })));

const FILE = z.object({ 'current-context': text, clusters: entries, users: entries, contexts: entries });
const CONTEXT = z.object({ cluster: text, user: text });

const clusterIn = (path: z.ZodType<string | undefined>) =>
  z.object({
    server: text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': flag,
    'certificate-authority': path,
    'certificate-authority-data': text,
    'proxy-url': text,
    'disable-compression': flag,
    extensions: entries,
  });

const userIn = (path: z.ZodType<string | undefined>, folder: string) =>
  z.object({
    'client-certificate': path,
    'client-certificate-data': text,
    'client-key': path,
    'client-key-data': text,
    token: text,
    tokenFile: path,
    'token-file': path,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': texts,
    'as-user-extra': optional(z.record(z.string(), texts)),
    'auth-provider': optional(z.object({ name: text, config: optional(z.record(z.string(), z.unknown())) })),
    exec: optional(
      z.object({
        apiVersion: text,
        // A bare name is looked up on PATH.
        command: z.string().transform((command) => (/[\\/]/.test(command) ? resolve(folder, command) : command)),
        args: texts,
        env: optional(z.array(z.object({ name: word, value: text }))),
        installHint: text,
        provideClusterInfo: flag,
        interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
      }),
    ),
  });

export type ClusterEntry = z.output<ReturnType<typeof clusterIn>> & { readonly server: string };
export type UserEntry = z.output<ReturnType<typeof userIn>>;

export interface ContextEntries {
  readonly name: string;
  readonly cluster: ClusterEntry;
  readonly user: Partial<UserEntry>;
}

/** A context's cluster and user, with their paths made absolute. Entries that it does not use are not looked at. */
export function readContext(files: readonly string[], chosen: string | undefined): ContextEntries {
  const parts = files.map((file) => ({ file, ...readFile(file) }));
  const where = files.join(', ');

  // The first file that has an entry of this name gives the whole of it.
  function find<T>(type: 'context' | 'cluster' | 'user', name = '', schemaIn: (folder: string) => z.ZodType<T>) {
    for (const part of parts) {
      const entry = part[`${type}s`]?.find((candidate) => (candidate.name ?? '') === name);
      if (entry) return checked(schemaIn(dirname(part.file)), entry[type] ?? {}, `${part.file}: ${type} ${name}`);
    }
    return undefined;
  }

  const name = chosen || parts.map((part) => part['current-context']).find(Boolean);
  if (!name) throw new UsageError(`${where} has no current context. Name one with --context.`);
  const context = find('context', name, () => CONTEXT);
  const known = parts.flatMap(({ contexts = [] }) => contexts.flatMap((entry) => entry.name ?? []));
  if (!context) throw new UsageError(`${where} has no context ${name}. ${suggest(name, known)}`);

  const pathIn = (folder: string) => optional(word.transform((path) => resolve(folder, path)));
  const cluster = find('cluster', context.cluster, (folder) => clusterIn(pathIn(folder)));
  if (!cluster) throw new UsageError(`${where}: context ${name} names a cluster that is not in the file.`);
  const { server } = cluster;
  if (!server) throw new UsageError(`${where}: the cluster of context ${name} has no server.`);
  const user = find('user', context.user, (folder) => userIn(pathIn(folder), folder));
  return { name, cluster: { ...cluster, server }, user: user ?? {} };
}

function readFile(file: string): z.output<typeof FILE> {
  let document: unknown;
  try {
    [document] = loadAll(legacyHookDecode(readFileSync(file)), null, { json: true });
  } catch (cause) {
    // A YAML error's message quotes the file, credentials included.
    const problem =
      cause instanceof YAMLException ? `line ${cause.mark.line + 1} is not valid YAML` : asError(cause).message;
    throw new UsageError(`${file} cannot be read as a kubeconfig: ${problem}.`, { cause });
  }
  return checked(FILE, document ?? {}, `${file} cannot be read as a kubeconfig`);
}

function checked<T>(schema: z.ZodType<T>, value: unknown, subject: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const field = formatPath(result.error.issues[0]?.path ?? []);
  throw new UsageError(`${subject}: ${field ? `${field} is missing or has the wrong type` : 'it must be a map'}.`);
}
