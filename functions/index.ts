import type { FunctionDefinition } from '../eventing/index.js';
import addonLabel from './addon-label/index.js';
import clusterLease from './cluster-lease/index.js';
import hubAccept from './hub-accept/index.js';

/** Every function. Each lives in the folder of its name. */
export const FUNCTIONS: readonly FunctionDefinition[] = [hubAccept, clusterLease, addonLabel];
