import { type Command, InvalidArgumentError } from 'commander';
import { isDnsSubdomain, isLabelKey, isLabelValue } from '../../eventing/kube/names.js';
import type { Amounts, Toleration } from '../manifests/pod.js';

/** The flags that give `PodOptions`, spelled as kubectl spells the same things. */
export function addPodOptions(command: Command): Command {
  return command
    .option('--image <ref>', 'the image built from the Containerfile; required', parseImage)
    .option('--pull-secret <name>', "a Secret in hubfn's namespace to pull the image with; repeatable", parseSecret)
    .option('--requests <amounts>', 'what each pod requests (default: cpu=50m,memory=128Mi)', parseAmounts)
    .option('--limits <amounts>', 'what each pod may use, such as memory=1Gi (default: by function)', parseAmounts)
    .option('--node-selector <labels>', 'run only on nodes with these labels: KEY=VALUE,...', parseLabels)
    .option('--toleration <taint>', 'tolerate a taint: KEY[=VALUE][:EFFECT]; repeatable', parseToleration);
}

function parseImage(text: string): string {
  if (/^\w[\w.:/-]*(@\w+:[0-9a-f]{32,})?$/.test(text) && !/:\/\/|[:/]$/.test(text)) return text;
  throw new InvalidArgumentError('Give an image reference, such as example.com/hubfn:1.0.');
}

function parseSecret(name: string, earlier: readonly string[] = []): string[] {
  if (isDnsSubdomain(name)) return [...earlier, name];
  throw new InvalidArgumentError("Give a Secret's name, such as pull-secret.");
}

function parseAmounts(text: string, earlier: Amounts = {}): Amounts {
  return text.split(',').reduce((amounts, part) => {
    const [, cores, milli] = /^cpu=(\d{1,6}(?:\.\d{1,3})?)(m?)$/.exec(part.trim()) ?? [];
    const [, bytes, unit] = /^memory=(\d{1,6})([MG])i$/.exec(part.trim()) ?? [];
    const cpu = Math.round(Number(cores) * (milli ? 1 : 1000));
    const memory = Number(bytes) * (unit === 'G' ? 1024 : 1);
    if (cpu > 0 || memory > 0) return { ...amounts, ...(cpu > 0 ? { cpu } : { memory }) };
    throw new InvalidArgumentError('Give cpu, memory in whole Mi or Gi, or both, such as cpu=100m,memory=512Mi.');
  }, earlier);
}

function parseLabels(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = text.split(',').map((pair) => {
    const [, key = '', value = ''] = /^([^=]+)=(.*)$/.exec(pair.trim()) ?? [];
    if (isLabelKey(key) && isLabelValue(value)) return [key, value] as const;
    throw new InvalidArgumentError('Give labels, such as node-role.kubernetes.io/infra= or disk=ssd.');
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

function parseToleration(text: string, earlier: readonly Toleration[] = []): Toleration[] {
  const [, key = '', value, effect] =
    /^([^=:]+)(?:=([^:]*))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?$/.exec(text) ?? [];
  if (!isLabelKey(key) || !isLabelValue(value ?? '')) {
    throw new InvalidArgumentError(
      'Give a taint, such as dedicated=infra:NoSchedule. The effect may also be PreferNoSchedule or NoExecute.',
    );
  }
  const match =
    value === undefined ? ({ operator: 'Exists' } as const) : ({ operator: 'Equal', ...(value && { value }) } as const);
  return [...earlier, { key, ...match, ...(effect && { effect }) }];
}
