import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { isObjectName } from '../../eventing/kube/names.js';

const SECONDS: Partial<Record<string, number>> = { d: 86_400, h: 3600, m: 60, s: 1 };
const LONGEST_ADVANCE_DAYS = 3650;

export function collectPaths(path: string, earlier: readonly string[] = []): string[] {
  return [...earlier, path];
}

export function stateOption(description: string): Option {
  return new Option('--state <path>', `${description}: a file or a folder; repeatable`).argParser(collectPaths);
}

export function parseTime(text: string): Date {
  if (z.iso.datetime({ offset: true }).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError('Give a time with its zone, such as 2030-01-01T12:00:00Z.');
}

/** A duration such as `90s` or `1h30m`, in seconds. */
export function parseDuration(text: string): number {
  if (!/^(\d+(\.\d+)?[dhms])+$/.test(text)) {
    throw new InvalidArgumentError('Give a duration with its unit, such as 0s, 10m, 1h30m or 2d.');
  }
  const parts = [...text.matchAll(/([\d.]+)(\w)/g)];
  const seconds = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0), 0);
  if (seconds > LONGEST_ADVANCE_DAYS * 86_400) throw new InvalidArgumentError(`Give at most ${LONGEST_ADVANCE_DAYS}d.`);
  return seconds;
}

export function parseKey(text: string): string {
  const parts = text.split('/');
  if (parts.length <= 2 && parts.every(isObjectName)) return text;
  throw new InvalidArgumentError("Give a cluster's name, or NAMESPACE/NAME for a namespaced object.");
}
