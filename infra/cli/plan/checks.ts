import type { HubFunction } from '../../../eventing/api/function.js';
import { ifInstalled } from '../../../eventing/kube/errors.js';
import { Lease } from '../../../eventing/kube/kinds.js';
import { describe, sameKind } from '../../../eventing/kube/objects.js';
import { formatDuration, secondsBetween, timestamp } from '../../../eventing/kube/time.js';
import type { Reader } from '../../../eventing/kube/types.js';
import { functionsOf } from '../../../eventing/replay/preview/preview.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { type Output, printWarning } from '../files.js';

const OLD_DUMP_SECONDS = 120;

// Judged by the present, every lease in an old dump has expired.
export async function warnIfOld(
  hub: Reader,
  functions: readonly HubFunction[],
  now: Date,
  stderr: Output,
): Promise<void> {
  if (!functions.some(({ access }) => access.some(({ kind }) => sameKind(kind, Lease)))) return;
  const renewals = (await hub.list(Lease)).map(({ spec }) => Date.parse(spec?.renewTime ?? '') || 0);
  const latest = new Date(renewals.reduce((a, b) => Math.max(a, b), 0));
  const age = secondsBetween(latest, now);
  if (latest.getTime() === 0 || age < OLD_DUMP_SECONDS) return;
  const advice = `To plan for the time of the dump, add --now ${timestamp(latest)}.`;
  printWarning(stderr, `no lease was renewed in the last ${formatDuration(age)}. ${advice}`);
}

// A misspelt key must not pass for a cluster that is in order.
export async function requireSubject(functions: readonly HubFunction[], key: string, kube: Reader): Promise<void> {
  const subjects = functionsOf(key, functions).flatMap((fn) => {
    const ref = fn.subject(key);
    const access = ref && fn.access.find(({ kind, verbs }) => sameKind(kind, ref) && verbs.includes('get'));
    return access ? [{ ref, ...access }] : [];
  });
  for (const { kind, ref, metadataOnly } of subjects) {
    if (await ifInstalled(kube.get(kind, ref, { metadataOnly }), undefined)) return;
  }
  const example = subjects[0] ? `The hub has no ${describe(subjects[0].ref)}. ` : '';
  throw new UsageError(`No function has anything under the key ${key}. ${example}Check --key and --only.`);
}
