import {
  andThen,
  describe,
  ensure,
  isDeleting,
  type KubeObject,
  type Plan,
  type Reader,
  remove,
  urgently,
  waitFor,
  warn,
} from 'hubfn';
import { ServiceAccount } from 'hubfn/kinds';
import { ensureRbac, type RbacObject } from '../_ocm/rbac.js';
import { roleOf, SUPPORTED, type Template } from './kinds.js';

const PROVIDER = { 'toolchain.dev.openshift.com/provider': 'toolchaincluster-resources-controller' };
const OWNER_PREFIX = 'hubfn/toolchain-';

export interface Instance {
  readonly side: string;
  readonly namespace: string;
  readonly templates: readonly Template[];
}

/** Marks what this instance may prune. The Go operator sets the provider label too, so that one cannot. */
export function ownerLabel({ side, namespace }: Instance): Record<string, string> {
  return { [OWNER_PREFIX + side]: namespace };
}

export async function applyAll(kube: Reader, instance: Instance): Promise<Plan> {
  const { templates } = instance;
  // The declaration narrows these lists to the instance's namespace and label.
  const owned = (await Promise.all(SUPPORTED.map(({ kind }) => kube.list(kind)))).flat();
  const unclaimed = new Map(owned.map((object) => [describe(object), object]));

  const steps = await Promise.all(
    templates.map(async (template) => {
      const { kind, object } = template;
      const labelled = unclaimed.get(describe(object));
      unclaimed.delete(describe(object));
      const live = labelled ?? (await kube.get(kind, object.metadata));
      const keeper = live && otherKeeperOf(live, instance);
      const warning =
        keeper &&
        `${describe(object)} is left alone and unbound, since it belongs to ${keeper}. Rename it in the templates.`;
      return { template, foreign: !!warning, plan: warning ? [warn(warning)] : apply(live, object, instance) };
    }),
  );

  // The API server judges a binding by its role as that stands. Only such bindings wait, so a failure stops no others.
  const changing = new Set<Template | undefined>(
    steps.filter(({ plan }) => writes(plan)).map(({ template }) => template),
  );
  const mustWait = ({ object }: Template) => changing.has(roleOf(object, templates));
  // Nobody knows what someone else's role grants.
  const foreign = new Set<Template | undefined>(steps.filter((step) => step.foreign).map(({ template }) => template));
  return [
    urgently([...unclaimed.values()].map((object) => remove(object, 'the templates no longer hold it'))),
    steps
      .filter(({ template }) => !mustWait(template) && !foreign.has(roleOf(template.object, templates)))
      .map(({ plan }) => plan),
    andThen,
    steps.filter(({ template }) => mustWait(template)).map(({ plan }) => plan),
  ];
}

function writes(plan: Plan): boolean {
  return plan.some((step) => step && ('type' in step ? 'object' in step : writes(step)));
}

function apply(live: RbacObject | undefined, template: RbacObject, instance: Instance): Plan {
  const labels = { ...template.metadata.labels, ...PROVIDER, ...ownerLabel(instance) };
  const wanted = { ...template, metadata: { ...template.metadata, labels } };
  const reason = live ? 'it differs from its template' : `the ${instance.side} templates hold it`;
  return [
    (template.rules ?? template.roleRef)
      ? ensureRbac(live, wanted, reason)
      : ensure(live, keepingSecrets(wanted, live), reason),
    live && isDeleting(live) ? waitFor(`${describe(live)} to go, so that it can be made again`) : undefined,
  ];
}

/** An object that nobody claims is adopted, as the Go operator leaves its own so. */
function otherKeeperOf({ metadata }: KubeObject, instance: Instance): string | undefined {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  if (controller) return `${controller.kind} ${controller.name}`;
  const other = Object.entries(metadata.labels ?? {}).find(
    ([key, namespace]) => key.startsWith(OWNER_PREFIX) && ownerLabel(instance)[key] !== namespace,
  );
  return other && `the ${other[0].slice(OWNER_PREFIX.length)} instance in ${other[1]}`;
}

// Token and registry controllers add to an account's lists, and a merge patch would replace them whole.
function keepingSecrets(wanted: KubeObject, live: KubeObject | undefined): KubeObject {
  if (wanted.kind !== ServiceAccount.kind || !live) return wanted;
  const merged = (field: string) => {
    const [present = [], ours] = [live[field], wanted[field]] as ({ name: string }[] | undefined)[];
    return ours && [...present, ...ours.filter(({ name }) => !present.some((other) => other.name === name))];
  };
  return { ...wanted, secrets: merged('secrets'), imagePullSecrets: merged('imagePullSecrets') };
}
