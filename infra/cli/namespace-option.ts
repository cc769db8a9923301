import { InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../../eventing/kube/names.js';
import { DEFAULT_NAMESPACE, NAMESPACE_RULE } from '../settings/settings.js';

/** `setupFor` folds it into `runtime.namespace`, which is where commands read it. */
export function namespaceOption(): Option {
  return new Option(
    '-n, --namespace <name>',
    `hubfn's own namespace (default: runtime.namespace, else ${DEFAULT_NAMESPACE})`,
  ).argParser((name) => {
    if (isDnsLabel(name)) return name;
    throw new InvalidArgumentError(NAMESPACE_RULE);
  });
}
