import type { KubeObject } from '../../eventing/api/index.js';

/** How OCM reads a label or annotation that is a switch: `true`, in any case. */
export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}

export function named<T extends KubeObject>(objects: readonly T[], name: string): T | undefined {
  return objects.find(({ metadata }) => metadata.name === name);
}
