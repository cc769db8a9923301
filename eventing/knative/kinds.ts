import * as z from 'zod';
import { conditions } from '../kube/metadata.js';
import { defineKind } from '../kube/schema.js';
import type { ObjectOf } from '../kube/types.js';

const podTemplate = z.object({
  spec: z.object({
    containers: z.array(z.object({ args: z.array(z.string()).optional() })),
    volumes: z.array(z.object({ configMap: z.object({ name: z.string() }).optional() })).optional(),
  }),
});

function knativeKind(group: string, kind: string) {
  return defineKind({
    apiVersion: `${group}.knative.dev/v1`,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
    hasStatus: true,
    fields: {
      spec: z.object({ template: podTemplate.optional() }).optional(),
      status: z.object({ conditions, observedGeneration: z.number().optional() }).optional(),
    },
  });
}

export const Service = knativeKind('serving', 'Service');
export const Broker = knativeKind('eventing', 'Broker');
export const Trigger = knativeKind('eventing', 'Trigger');
export const ApiServerSource = knativeKind('sources', 'ApiServerSource');
export const ContainerSource = knativeKind('sources', 'ContainerSource');
export const PingSource = knativeKind('sources', 'PingSource');
export const SinkBinding = knativeKind('sources', 'SinkBinding');

export const KNATIVE_KINDS = [
  Service,
  Broker,
  Trigger,
  ApiServerSource,
  ContainerSource,
  PingSource,
  SinkBinding,
] as const;
export type KnativeObject = ObjectOf<typeof Service>;
