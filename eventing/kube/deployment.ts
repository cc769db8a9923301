import type { V1Deployment } from '@kubernetes/client-node/dist/gen/models/all.js';
import * as z from 'zod';
import type { ObjectFrom } from './models.js';
import { defineKind } from './schema.js';
import type { Kind } from './types.js';

const container = z.object({
  name: z.string(),
  args: z.array(z.string()).nullish(),
  volumeMounts: z.array(z.object({ name: z.string(), mountPath: z.string() })).nullish(),
});
const pod = z.object({
  containers: z.array(container),
  initContainers: z.array(container).nullish(),
  volumes: z.array(z.object({ name: z.string() })).nullish(),
});

export const Deployment: Kind<Deployment> = defineKind<Deployment>({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  plural: 'deployments',
  namespaced: true,
  hasStatus: true,
  fields: { spec: z.object({ replicas: z.int().optional(), template: z.object({ spec: pod }) }).optional() },
});
export type Deployment = ObjectFrom<V1Deployment>;
