import * as z from 'zod';
import { isDnsLabel, isDnsSubdomain } from 'hubfn/kinds';

const namespace = z.string().refine(isDnsLabel, 'Not the name of a namespace.');

export const takeOverSettings = z.strictObject({
  lockSeconds: z
    .int()
    .min(4)
    .max(600)
    .default(60)
    .describe('How long after the last renewal a Go controller may take its lock back.'),
  retakeAfterSeconds: z
    .int()
    .min(0)
    .max(7 * 86_400)
    .default(1800)
    .describe('How long all must have been well before a lock that was lost is taken again.'),
  registration: z
    .strictObject({
      namespace: namespace.default('open-cluster-management-hub'),
      deployment: z
        .string()
        .refine(isDnsSubdomain, 'Not the name of a Deployment.')
        .default('cluster-manager-registration-controller'),
      args: z.array(z.string()).optional(),
      ignore: z.array(z.string()).default([]),
    })
    .prefault({})
    .describe(
      "OCM's registration controller: its namespace and deployment; its args, if it runs in another cluster; " +
        'and the flags and feature gates to ignore.',
    ),
  addons: z
    .strictObject({ namespace: namespace.default('open-cluster-management') })
    .prefault({})
    .describe('klusterlet-addon-controller: its namespace.'),
  beside: z
    .strictObject({ namespace, functions: z.record(z.string(), z.record(z.string(), z.unknown())) })
    .default({ namespace: 'hubfn', functions: {} })
    .describe("Filled in by --take-over: hubfn's namespace, and the other functions with their settings."),
});
export type TakeOverSettings = z.infer<typeof takeOverSettings>;

/** Sections of a settings file, by function. */
export type Sections = TakeOverSettings['beside']['functions'];
