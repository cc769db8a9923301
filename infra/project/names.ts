import { isDnsLabel } from '../../eventing/kube/names.js';
import { FUNCTIONS } from '../../functions/index.js';

/** Knative adds up to 14 characters to a Service's name, for what it makes of a revision, and 63 is the limit. */
const LONGEST = 49;
/** A section of the settings file, the CLI's bundle, and the accounts and files of the manifests. */
const RESERVED = /^(runtime|hubfn|watcher|default|namespace|broker|sources|kustomization|source-.*)$/;

/** Why a function of a project's own cannot have this name, if it cannot. */
export function faultInName(name: string): string | undefined {
  if (!isDnsLabel(name) || !/^[a-z]/.test(name) || name.length > LONGEST) {
    return (
      `"${name}" cannot name a Service. Use up to ${LONGEST} lowercase letters, digits and inner hyphens, ` +
      'and begin with a letter.'
    );
  }
  if (RESERVED.test(name)) return `The name ${name} is one that hubfn uses itself. Choose another.`;
  if (FUNCTIONS.some((builtIn) => builtIn.name === name))
    return `A built-in function is named ${name}. Choose another name.`;
  return undefined;
}
