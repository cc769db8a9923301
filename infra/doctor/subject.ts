import type { HubFunction } from '../../eventing/api/function.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { Deployment } from '../../eventing/kube/deployment.js';
import { isRecord } from '../../eventing/kube/fields.js';
import { TAKE_OVER } from '../../functions/presets.js';
import { type Sections, type TakeOverSettings, takeOverSettings } from '../../functions/take-over/settings.js';
import type { Setup } from '../settings/settings.js';
import type { Installation } from './installation.js';

/** What doctor examines. Where a function is deployed, its deployed settings count, and not the settings file's. */
export interface Subject {
  readonly client: LiveClient;
  readonly setup: Setup;
  readonly functions: readonly HubFunction[];
  /** Absent if it could not be read. */
  readonly installation?: Installation;
}

function sectionOf({ setup, installation }: Subject, name: string): Sections[string] {
  const section = installation?.deployed({ name })?.section ?? setup.sections[name];
  return isRecord(section) ? section : {};
}

/** The settings of the functions that are examined or deployed. */
export function sectionsOf(subject: Subject): Sections {
  const all = [...subject.functions, ...(subject.installation?.functions.map(({ fn }) => fn) ?? [])];
  return Object.fromEntries(all.map(({ name }) => [name, sectionOf(subject, name)]));
}

/** The take-over function, if it is deployed or `--take-over` asks about it. */
export function takeOverIn({ functions, installation }: Subject): HubFunction | undefined {
  return installation?.deployed({ name: TAKE_OVER })?.fn ?? functions.find(({ name }) => name === TAKE_OVER);
}

/** These say where the Go controllers are, whether or not hubfn takes over. */
export function takeOverSettingsOf(subject: Subject): TakeOverSettings {
  return takeOverSettings.parse(sectionOf(subject, TAKE_OVER));
}

/** The registration controller's Deployment: where the settings expect it, or else in any namespace. */
export async function findRegistration(subject: Subject): Promise<Deployment | undefined> {
  const { namespace, deployment: name } = takeOverSettingsOf(subject).registration;
  const { client } = subject;
  return (await client.get(Deployment, { namespace, name })) ?? (await client.list(Deployment, { name }))[0];
}
