import type { FunctionDefinition } from 'hubfn';
import addonEnable from './addon-enable/index.js';
import addonLabel from './addon-label/index.js';
import addonRender from './addon-render/index.js';
import clusterLease from './cluster-lease/index.js';
import clusterProfiles from './cluster-profiles/index.js';
import clusterSets from './cluster-sets/index.js';
import csrApprove from './csr-approve/index.js';
import hostedKubeconfig from './hosted-kubeconfig/index.js';
import hubAccept from './hub-accept/index.js';
import multipleHubs from './multiple-hubs/index.js';
import takeOver from './take-over/index.js';
import notify from './notify/index.js';
import toolchainResources from './toolchain-resources/index.js';

/** Every function. Each lives in the folder of its name. */
export const FUNCTIONS: readonly FunctionDefinition[] = [
  hubAccept,
  clusterLease,
  addonRender,
  addonEnable,
  addonLabel,
  hostedKubeconfig,
  csrApprove,
  clusterSets,
  clusterProfiles,
  notify,
  multipleHubs,
  toolchainResources,
  takeOver,
];
