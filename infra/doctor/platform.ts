import coerce from 'semver/functions/coerce.js';
import type { HubFunction } from '../../eventing/api/function.js';
import {
  ApiServerSource,
  Broker,
  ContainerSource,
  PingSource,
  Service,
  Trigger,
} from '../../eventing/knative/kinds.js';
import { ApiError } from '../../eventing/kube/errors.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { groupOf, sameKind } from '../../eventing/kube/objects.js';
import type { Kind } from '../../eventing/kube/types.js';
import { CustomResourceDefinition, isCustom } from '../local/crds.js';
import { attempt, fail, type Finding, ok, warn } from './finding.js';

const UPGRADE = 'Upgrade Knative Eventing to 1.19 or later.';

const PRODUCTS = [
  { name: 'Knative Serving', kinds: [Service], shortfalls: [] },
  {
    name: 'Knative Eventing',
    kinds: [Broker, Trigger, ApiServerSource, ContainerSource, PingSource],
    shortfalls: [
      { before: '1.17.0', judge: fail, lack: 'its Broker lets one slow function hold up the others', advice: UPGRADE },
      {
        before: '1.19.0',
        judge: warn,
        lack: "it reviews each ApiServerSource's access in every namespace, which takes minutes on a large hub",
        advice: `${UPGRADE} Or deploy with --source watcher.`,
      },
    ],
  },
] as const;

/** Asks discovery, which every user may read. */
export async function isServed(client: LiveClient, kind: Kind): Promise<boolean> {
  if (!isCustom(kind)) return true;
  try {
    const served = (await client.request({ method: 'GET', path: `/apis/${kind.apiVersion}` })) as {
      resources: { name: string }[];
    };
    return served.resources.some(({ name }) => name === kind.plural);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return false;
    throw error;
  }
}

export function checkKnative(client: LiveClient): Promise<Finding[]>[] {
  return PRODUCTS.map(({ name, kinds, shortfalls }) =>
    attempt(name, async () => {
      const missing = await notServed(client, kinds);
      if (missing.length > 0)
        return fail(
          `${name} is not installed: no ${namesOf(missing)}`,
          `Install ${name}. To do without, add --platform kubernetes here and to hubfn manifests.`,
        );

      return attempt(`${name} is installed, but its version`, async () => {
        const crd = await client.get(CustomResourceDefinition, { name: crdName(kinds[0]) }, { metadataOnly: true });
        const version = coerce(crd?.metadata.labels?.['app.kubernetes.io/version']);
        if (!version) return warn(`${name} is installed, but names no version`, 'Make sure that it is 1.19 or later.');
        const shortfall = shortfalls.find(({ before }) => version.compare(before) < 0);
        const found = `${name} ${version.version}`;
        return shortfall?.judge(`${found}: ${shortfall.lack}`, shortfall.advice) ?? ok(found);
      });
    }),
  );
}

export function checkCrds(client: LiveClient, { name, watches, access }: HubFunction): Promise<Finding[]> {
  return attempt(`${name}: its CRDs`, async () => {
    const kinds = [...watches, ...access].map(({ kind }) => kind);
    const distinct = kinds.filter((kind, i) => kinds.findIndex((other) => sameKind(kind, other)) === i);
    const missing = await notServed(client, distinct);
    const needed = missing.filter((kind) => access.some((entry) => sameKind(entry.kind, kind) && !entry.optional));
    if (needed.length > 0) {
      const advice = `Install ${needed.map(crdName).join(', ')}, or leave ${name} out with --only.`;
      return fail(`${name} needs ${namesOf(needed)}, and idles until then`, advice);
    }
    return ok(`${name} has the kinds it needs${missing.length > 0 ? `; it does without ${namesOf(missing)}` : ''}`);
  });
}

async function notServed(client: LiveClient, kinds: readonly Kind[]): Promise<Kind[]> {
  const served = await Promise.all(kinds.map((kind) => isServed(client, kind)));
  return kinds.filter((_, i) => !served[i]);
}

function crdName(kind: Kind): string {
  return `${kind.plural}.${groupOf(kind)}`;
}

function namesOf(kinds: readonly Kind[]): string {
  return kinds.map(({ kind, apiVersion }) => `${kind} ${apiVersion.slice(apiVersion.indexOf('/') + 1)}`).join(', ');
}
