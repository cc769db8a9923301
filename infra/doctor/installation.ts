import { load } from 'js-yaml';
import type { FunctionDefinition, HubFunction } from '../../eventing/api/function.js';
import { ApiServerSource, KNATIVE_KINDS, type KnativeObject, Service } from '../../eventing/knative/kinds.js';
import { type Feed, feedsCovering } from '../../eventing/knative/sources.js';
import { readSubscriptions } from '../../eventing/source/subscriptions.js';
import { valueAt } from '../../eventing/kube/fields.js';
import { Deployment } from '../../eventing/kube/deployment.js';
import { ConfigMap } from '../../eventing/kube/kinds.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import type { Kind } from '../../eventing/kube/types.js';
import type { Watched } from '../../eventing/api/declaration.js';
import { PART_OF } from '../manifests/labels.js';
import { DRY_RUN_FLAG, SETTINGS_FILE } from '../manifests/workload.js';
import { runtimeSettings, underRuntime } from '../settings/settings.js';
import { isServed } from './platform.js';

export interface DeployedFunction {
  /** With the settings that it was deployed with. */
  readonly fn: HubFunction;
  /** Its section of those settings. */
  readonly section: unknown;
  readonly dryRun: boolean;
  /** It renews a Lease after its sweeps. */
  readonly sweepLease: boolean;
  /** The watcher reports its changes. */
  readonly subscribed: boolean;
  /** Present if it runs without Knative. */
  readonly deployment?: Deployment;
}

/** What is deployed in one namespace. */
export class Installation {
  private constructor(
    readonly namespace: string,
    readonly functions: readonly DeployedFunction[],
    /** Why a function's Service or subscription cannot be used. */
    readonly faults: readonly string[],
    private readonly objects: readonly KnativeObject[],
  ) {}

  /** Throws if any of it is unreadable. */
  static async read(
    client: LiveClient,
    namespace: string,
    definitions: readonly FunctionDefinition[],
  ): Promise<Installation> {
    const ours = { namespace, selector: { matchLabels: { [PART_OF]: 'hubfn' } } };
    const lists = KNATIVE_KINDS.map(async (kind) => ((await isServed(client, kind)) ? client.list(kind, ours) : []));
    const objects = (await Promise.all(lists)).flat();
    // Those that Knative makes for its Services have an owner.
    const deployments = (await client.list(Deployment, ours)).filter(({ metadata }) => !metadata.ownerReferences);
    const workloads = [...objects.filter(({ kind }) => kind === Service.kind), ...deployments];
    if (workloads.length === 0) return new Installation(namespace, [], [], objects);

    const faults: string[] = [];
    const subscriptions = await readSubscriptions(client, namespace, (fault) => faults.push(fault));
    const configMaps = await client.list(ConfigMap, ours);
    const functions = workloads.flatMap((workload) => {
      const { name } = workload.metadata;
      const pod = workload.spec?.template?.spec;
      const settings = configMaps.find(({ metadata }) =>
        pod?.volumes?.some((v) => v.configMap?.name === metadata.name),
      );
      const definition = definitions.find((candidate) => candidate.name === name);
      if (!definition) {
        faults.push(
          `${workload.kind} ${name} runs a function that is not known here. Run this in its project's folder.`,
        );
        return [];
      }
      const found = settings && configured(definition, settings);
      if (!found) {
        faults.push(`${workload.kind} ${name} has no settings that this version of hubfn understands.`);
        return [];
      }
      const dryRun = pod?.containers[0]?.args?.includes(DRY_RUN_FLAG) ?? false;
      return {
        ...found,
        dryRun,
        sweepLease: found.sweepLease && !dryRun,
        subscribed: subscriptions.some((subscription) => subscription.name === name),
        deployment: deployments.find((deployment) => deployment === workload),
      };
    });
    return new Installation(namespace, functions, faults, objects);
  }

  find(kind: Kind, name: string): KnativeObject | undefined {
    return this.objects.find((object) => object.kind === kind.kind && object.metadata.name === name);
  }

  deployed({ name }: { readonly name: string }): DeployedFunction | undefined {
    return this.functions.find(({ fn }) => fn.name === name);
  }

  /** The feed of the ApiServerSource that carries a watch's events, if there is one. */
  feedOf(watch: Watched): Feed | undefined {
    return feedsCovering(watch).find(({ name }) => this.find(ApiServerSource, name));
  }
}

function configured({ name, configure }: FunctionDefinition, { data }: ConfigMap) {
  try {
    const sections = load(data?.[SETTINGS_FILE] ?? '');
    const [section, runtime] = [valueAt(sections, [name]), runtimeSettings.parse(valueAt(sections, ['runtime']) ?? {})];
    return { fn: underRuntime(configure(section), runtime, section), section, sweepLease: runtime.sweepLeases };
  } catch {
    return undefined;
  }
}
