import * as z from 'zod';
import { defineKind, type ObjectOf } from 'hubfn';
import { labelSelector } from '../../cluster-set.js';

const GROUP = 'cluster.open-cluster-management.io';

const strings = z.array(z.string()).nullish();
const text = z.string().nullish();

const clusterSelector = z.strictObject({
  labelSelector: labelSelector.strict().nullish(),
  claimSelector: labelSelector.pick({ matchExpressions: true }).strict().nullish(),
  celSelector: z.strictObject({ celExpressions: strings }).nullish(),
});
export type Predicate = z.infer<typeof clusterSelector>;

const toleration = z.object({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: z.int().nullish(),
});
export type Toleration = z.infer<typeof toleration>;

const scoreCoordinate = z.object({
  type: text,
  builtIn: text,
  addOn: z.object({ resourceName: z.string(), scoreName: z.string() }).nullish(),
});

/** Strict within a predicate, since to pass over a misspelt selector would be to select everything. */
export const placementSpec = z.object({
  clusterSets: strings,
  numberOfClusters: z.int().nonnegative().nullish(),
  predicates: z.array(z.strictObject({ requiredClusterSelector: clusterSelector.nullish() })).nullish(),
  tolerations: z.array(toleration).nullish(),
  prioritizerPolicy: z
    .object({
      mode: text,
      configurations: z
        .array(z.object({ scoreCoordinate: scoreCoordinate.nullish(), weight: z.int().nullish() }))
        .nullish(),
    })
    .nullish(),
});
export type PlacementSpec = z.infer<typeof placementSpec>;

/** Its spec is checked as it is used, so that one faulty Placement leaves the others readable. */
export const Placement = defineKind({
  apiVersion: `${GROUP}/v1beta1`,
  kind: 'Placement',
  plural: 'placements',
  namespaced: true,
  hasStatus: true,
});
export type Placement = ObjectOf<typeof Placement>;

export const PlacementDecision = defineKind({
  apiVersion: `${GROUP}/v1beta1`,
  kind: 'PlacementDecision',
  plural: 'placementdecisions',
  namespaced: true,
  hasStatus: true,
  fields: {
    status: z.object({ decisions: z.array(z.object({ clusterName: z.string(), reason: text })).nullish() }).nullish(),
  },
});
export type PlacementDecision = ObjectOf<typeof PlacementDecision>;

export const AddOnPlacementScore = defineKind({
  apiVersion: `${GROUP}/v1alpha1`,
  kind: 'AddOnPlacementScore',
  plural: 'addonplacementscores',
  namespaced: true,
  hasStatus: true,
  fields: {
    status: z
      .object({ validUntil: text, scores: z.array(z.object({ name: z.string(), value: z.int() })).nullish() })
      .nullish(),
  },
});
export type AddOnPlacementScore = ObjectOf<typeof AddOnPlacementScore>;

/** On a PlacementDecision, the name of its Placement. */
export const PLACEMENT_LABEL = `${GROUP}/placement`;

/** With the value `true`, someone else makes this Placement's decisions. */
export const SCHEDULING_DISABLED = `${GROUP}/experimental-scheduling-disable`;
