import { type Condition, conditionOf, isDeleting } from 'hubfn';
import { ADDON_AVAILABLE, type ManagedClusterAddOn } from './addon.js';

/** The condition by which an add-on reports that it is not working, if it does. */
export function addonFault(addon: ManagedClusterAddOn): Condition | undefined {
  if (isDeleting(addon)) return undefined;
  const [available, degraded] = [conditionOf(addon, ADDON_AVAILABLE), conditionOf(addon, 'Degraded')];
  if (available?.status === 'False') return available;
  return degraded?.status === 'True' ? degraded : undefined;
}
