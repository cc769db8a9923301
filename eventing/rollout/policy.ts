import * as z from 'zod';
import { faultInSelector, type LabelSelector } from '../kube/selector.js';

const requirement = z.strictObject({
  key: z.string(),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: z.array(z.string()).optional(),
});

const selector = z
  .strictObject({
    matchLabels: z.record(z.string(), z.string()).optional(),
    matchExpressions: z.array(requirement).optional(),
  })
  .superRefine((value: LabelSelector, context) => {
    const message = faultInSelector(value);
    if (message) context.addIssue({ code: 'custom', message });
  });

const percent = z.number().min(0).max(100);
const seconds = z
  .number()
  .min(0)
  .max(30 * 86_400);

export const rolloutPolicy = z.strictObject({
  enabled: z.boolean().default(false).describe('Send fleet-wide changes out in waves. A preset turns it on.'),
  firstWave: z.int().min(1).default(3).describe('Clusters in the first wave. A change to no more is not held.'),
  firstWaveSelector: selector.optional().describe('A label selector for the clusters that go first.'),
  maxWavePercent: percent.default(25).describe('The largest wave, as a share of the clusters that change.'),
  soakSeconds: seconds.default(600).describe('How long a wave runs with the change before its health is judged.'),
  progressDeadlineSeconds: seconds.default(900).describe('How much longer a cluster that has not reported is awaited.'),
  maxFailuresPercent: percent.default(0).describe('The share of a wave that may fail without stopping the rollout.'),
  except: z.array(z.string()).default([]).describe('Functions that run without the brake.'),
});
export type Policy = z.infer<typeof rolloutPolicy>;
