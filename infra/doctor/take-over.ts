import { formatKey } from '../../eventing/api/key.js';
import type { HubFunction } from '../../eventing/api/function.js';
import { planKey } from '../../eventing/controller/reconcile.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { Lease } from '../../eventing/kube/kinds.js';
import { describe } from '../../eventing/kube/objects.js';
import type { Demand } from '../../functions/take-over/arguments.js';
import { isHeld, type Lock, locksOf, REGISTRATION } from '../../functions/take-over/locks.js';
import { argumentsOf, differences, explain } from '../../functions/take-over/registration.js';
import { attempt, fail, type Finding, ok, some, warn } from './finding.js';
import { findRegistration, sectionsOf, type Subject, takeOverIn, takeOverSettingsOf } from './subject.js';

/** Whether a preset, with these settings, does just what the registration controller's arguments ask for. */
export async function checkArguments(subject: Subject): Promise<Finding[]> {
  if (!subject.setup.preset && !takeOverIn(subject)) return [];
  return attempt(`the arguments of ${REGISTRATION}`, async () => {
    const { registration } = takeOverSettingsOf(subject);
    const deployment = await findRegistration(subject);
    const args = deployment ? argumentsOf(deployment) : registration.args;
    if (!args) {
      const advice =
        'If it runs under another name or in another cluster, set take-over.registration.deployment or .args.';
      return warn(`no Deployment ${registration.deployment} was found to compare settings with`, advice);
    }

    const demands = differences(args, sectionsOf(subject), registration.ignore);
    if (demands.length > 0) return [...demands.flatMap(lackOf), ...settingsFor(demands)];
    return ok(
      `hubfn does what ${deployment ? describe(deployment) : REGISTRATION} is asked to do, with the same settings`,
    );
  });
}

function lackOf(demand: Demand): Finding[] {
  if (demand.type === 'setting') return [];
  const advice =
    demand.type === 'function'
      ? `Add --only ${demand.name} to the preset.`
      : `Leave this hub to that controller, or drop ${demand.source} from the ClusterManager. ` +
        'If it does not matter here, list it in take-over.registration.ignore.';
  return [fail(`${REGISTRATION}: ${explain(demand)}`, advice)];
}

function settingsFor(demands: readonly Demand[]): Finding[] {
  const wanted = demands.filter((demand) => demand.type === 'setting');
  if (wanted.length === 0) return [];
  const sections: Record<string, Fields> = {};
  for (const { section, key, value } of wanted) sections[section] = { ...sections[section], [key]: value };
  const sources = [...new Set(wanted.map(({ source }) => source))].join(', ');
  return [
    fail(
      `${REGISTRATION} differs from hubfn in ${sources}`,
      'Put these in the file that --config names, and deploy with it:',
      sections,
    ),
  ];
}

/** What take-over makes of each lock now. It is asked by running its plan. */
export function checkLocks(subject: Subject): Promise<Finding[]>[] {
  const fn = takeOverIn(subject);
  if (!fn) return [];
  return locksOf(takeOverSettingsOf(subject)).map((lock) =>
    attempt(`the lock of ${lock.controller}`, () => checkLock(subject, fn, lock)),
  );
}

async function checkLock({ client, setup, installation }: Subject, fn: HubFunction, lock: Lock): Promise<Finding> {
  const [name, now] = [{ namespace: lock.namespace, name: lock.name }, client.clock.now()];
  const { messages } = await planKey(fn, formatKey(name), { kube: client, now });
  const said = (type: string) => messages.filter((one) => one.type === type).map(({ message }) => message);
  const meanwhile = `Meanwhile ${lock.controller} does the work.`;

  if (said('warning').length > 0) return fail(some(said('warning'), 1), `Mend that. ${meanwhile}`);
  if (said('wait').length > 0) return warn(`take-over waits for ${some(said('wait'))}`, meanwhile);
  if (isHeld(await client.get(Lease, name), setup.runtime.namespace, now)) return ok(`hubfn holds ${lock.name}`);
  if (installation?.deployed(fn)?.dryRun !== false) return ok(`--take-over would take ${lock.name} now`);
  return warn(`take-over may take ${lock.name}, but has not`, "Wait a moment. If it lasts, read take-over's log.");
}
