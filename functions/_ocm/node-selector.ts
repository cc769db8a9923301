import * as z from 'zod';
import { describe } from 'hubfn';
import type { ManagedCluster } from './cluster.js';
import { parseJson } from './json.js';

const NODE_SELECTOR = 'open-cluster-management/nodeSelector';
const selectorShape = z.record(z.string(), z.string()).nullable();

/** The name, and the label, of the cluster that is the hub itself. Only its add-ons take a node selector. */
export const LOCAL_CLUSTER = 'local-cluster';

export interface NodeSelection {
  /** Absent when empty. */
  readonly nodeSelector?: Record<string, string>;
  /** Why the annotation cannot be used. */
  readonly fault?: string;
}

export function nodeSelectionOf(cluster: ManagedCluster): NodeSelection {
  const text = cluster.metadata.annotations?.[NODE_SELECTOR];
  const nodeSelector = text === undefined ? null : parseJson(text, selectorShape);
  if (nodeSelector !== undefined) return nodeSelector && Object.keys(nodeSelector).length > 0 ? { nodeSelector } : {};
  return {
    fault:
      `${describe(cluster)}: annotation ${NODE_SELECTOR} is not a JSON object of strings: ${text ?? ''}. ` +
      'Set it to one such as {"disk":"ssd"}, or remove it.',
  };
}
