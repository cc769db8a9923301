import { InvalidArgumentError, Option } from 'commander';
import { isDnsLabel } from '../../eventing/kube/names.js';
import { DEFAULT_NAMESPACE } from '../manifests/labels.js';

export function namespaceOption(): Option {
  return new Option('-n, --namespace <name>', 'the namespace that hubfn is deployed in')
    .default(DEFAULT_NAMESPACE)
    .argParser((name) => {
      if (isDnsLabel(name)) return name;
      throw new InvalidArgumentError('A namespace has up to 63 lowercase letters, digits and inner hyphens.');
    });
}
