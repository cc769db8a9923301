import type { Fields } from '../../eventing/kube/fields.js';

export interface Program {
  readonly image: string;
  /** `hubfn`, or a function's name. */
  readonly bundle: string;
  readonly args: readonly string[];
  readonly memoryLimitMiB: number;
}

/** A container that meets the `restricted` Pod Security Standard. It names no user, as OpenShift assigns its own. */
export function containerFor({ image, bundle, args, memoryLimitMiB }: Program): Fields {
  return {
    name: 'hubfn',
    image,
    command: ['node', `/app/${bundle}.mjs`],
    args,
    // V8 should collect in earnest before the kernel ends the process.
    env: [{ name: 'NODE_OPTIONS', value: `--max-old-space-size=${memoryLimitMiB * 0.75}` }],
    // No CPU limit: a throttled sweep would only hold its memory for longer.
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: `${memoryLimitMiB}Mi` } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}
