import { type Context, describe, ifInstalled } from 'hubfn';
import { ClusterManagementAddOn } from '../_ocm/addon.js';
import { ADDONS } from './addons.js';
import type { Settings } from './settings.js';

/** ACM 2.5 made these two out of policy-controller. */
const LATER_ADDONS = ['config-policy-controller', 'governance-policy-framework'];

/** Why nothing should be rendered, if the hub's add-ons have managers of their own, as on every hub after ACM 2.4. */
export async function objectionToHub({ kube, settings }: Context<Settings>): Promise<string | undefined> {
  if (settings.renderOnCurrentHub) return undefined;
  const managers = await ifInstalled(kube.list(ClusterManagementAddOn), []);
  const sign = managers.find(({ metadata: { name }, spec }) => {
    const strategy = spec?.installStrategy?.type;
    return (
      LATER_ADDONS.includes(name) ||
      strategy === 'Placements' ||
      (strategy && ADDONS.some((addon) => addon.name === name))
    );
  });
  return (
    sign &&
    `addon-render holds back: it is for ACM 2.4, and ${describe(sign)} shows a later hub. ` +
      'Run addon-enable in its place, as --preset acm does.'
  );
}
