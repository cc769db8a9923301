import type { Fields } from '../../eventing/kube/fields.js';
import { UsageError } from '../../eventing/support/errors.js';

/** CPU in thousandths of a core, and memory in MiB. */
export interface Amounts {
  readonly cpu?: number;
  readonly memory?: number;
}

export interface Toleration {
  readonly key: string;
  readonly operator: 'Equal' | 'Exists';
  readonly value?: string;
  readonly effect?: string;
}

/** What an administrator may choose for all of hubfn's pods. */
export interface PodOptions {
  readonly image: string;
  readonly pullSecret?: readonly string[];
  readonly nodeSelector?: Readonly<Record<string, string>>;
  readonly toleration?: readonly Toleration[];
  readonly requests?: Amounts;
  readonly limits?: Amounts;
}

export interface Program {
  readonly account: string;
  /** `hubfn`, or a function's name. */
  readonly bundle: string;
  readonly args: readonly string[];
  readonly memoryLimitMiB: number;
  /** Further fields of its container. */
  readonly container?: Fields;
}

export const DEFAULT_REQUESTS = { cpu: 50, memory: 128 } as const;

/** V8 should collect in earnest before the kernel ends the process. */
export const HEAP_PERCENT = 75;

/** A pod that meets the `restricted` Pod Security Standard. It names no user, as OpenShift assigns its own. */
export function podFor(program: Program, options: PodOptions): Fields {
  const { account, bundle, args, memoryLimitMiB } = program;
  const { image, pullSecret, nodeSelector, toleration } = options;
  const requests = { ...DEFAULT_REQUESTS, ...options.requests };
  // No CPU limit: a throttled sweep would only hold its memory for longer.
  const limits = { memory: memoryLimitMiB, ...options.limits };
  requireWithin(requests, limits, account);
  const container = {
    name: 'hubfn',
    image,
    command: ['node', `/app/${bundle}.mjs`],
    args,
    env: [{ name: 'NODE_OPTIONS', value: `--max-old-space-size=${Math.floor((limits.memory * HEAP_PERCENT) / 100)}` }],
    resources: { requests: quantities(requests), limits: quantities(limits) },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
    ...program.container,
  };
  return {
    serviceAccountName: account,
    enableServiceLinks: false,
    ...(pullSecret && { imagePullSecrets: pullSecret.map((name) => ({ name })) }),
    ...(nodeSelector && { nodeSelector }),
    ...(toleration && { tolerations: toleration }),
    containers: [container],
  };
}

/** As Kubernetes stores them. Knative's webhook would rewrite any other spelling, and each apply would undo that. */
export function quantities({ cpu, memory }: Amounts): Record<string, string> {
  return {
    ...(cpu && { cpu: cpu % 1000 === 0 ? `${cpu / 1000}` : `${cpu}m` }),
    ...(memory && { memory: memory % 1024 === 0 ? `${memory / 1024}Gi` : `${memory}Mi` }),
  };
}

function requireWithin(requests: Required<Amounts>, limits: Amounts, name: string): void {
  const over = (['cpu', 'memory'] as const).find((resource) => requests[resource] > (limits[resource] ?? Infinity));
  if (!over) return;
  const [asked = '', allowed = ''] = [requests, limits].map((amounts) => quantities(amounts)[over]);
  throw new UsageError(
    `${name} would request ${asked} of ${over}, above its limit of ${allowed}. Set both --requests and --limits.`,
  );
}
