import { isDeepStrictEqual } from 'node:util';
import { describe, isDeleting, patch, type Plan, warn } from 'hubfn';
import type { Deployment } from 'hubfn/kinds';
import { type Agent, GATE, MOUNT_FOLDER } from './entries.js';

type Pod = NonNullable<NonNullable<Deployment['spec']>['template']['spec']>;
type Container = Pod['containers'][number];
type Mount = NonNullable<Container['volumeMounts']>[number];

const SINGLE = '--bootstrap-kubeconfig=';
const SEVERAL = '--bootstrap-kubeconfigs=';
const TIMEOUT = '--hub-connection-timeout-seconds=';
const GATES = '--feature-gates=';

/** Names that no bootstrap Secret can have, because the pod has a volume or a folder of that name for something else. */
export function takenNames(deployment: Deployment | undefined, agent: Agent): string[] {
  const spec = deployment?.spec?.template.spec;
  const live = spec?.containers.find(({ name }) => name === agent.container);
  if (!spec || !live) return [];
  const freed = freedVolumes(spec, live);
  const volumes = (spec.volumes ?? []).filter(
    ({ name, secret }) => !freed.includes(name) && secret?.secretName !== name,
  );
  const mounts = otherMounts(live).filter(
    ({ name, mountPath }) => mountPath.startsWith(MOUNT_FOLDER) && mountPath !== MOUNT_FOLDER + name,
  );
  return [...volumes.map(({ name }) => name), ...mounts.map(({ mountPath }) => mountPath.slice(MOUNT_FOLDER.length))];
}

/** Gives the agent these Secrets in place of those it has. Whatever is right already keeps its place and its form. */
export function wire(deployment: Deployment, agent: Agent, secrets: readonly string[], timeoutSeconds: number): Plan {
  if (isDeleting(deployment)) return [];
  const spec = deployment.spec?.template.spec;
  const live = spec?.containers.find(({ name }) => name === agent.container);
  if (!spec || !live) return [warn(`${describe(deployment)} has no container ${agent.container}, so it is not wired.`)];

  const mounts = secrets.map((name) => ({ name, mountPath: MOUNT_FOLDER + name, readOnly: true }));
  const volumeMounts = replacing(live.volumeMounts ?? [], mounts, {
    isOurs: (old) => !otherMounts(live).includes(old) || mounts.some(({ mountPath }) => mountPath === old.mountPath),
    satisfies: (old, wanted) => old.name === wanted.name && old.mountPath === wanted.mountPath && old.readOnly === true,
  });

  // Optional, so that a standby hub's missing Secret cannot keep the pod from starting.
  const wantedVolumes = secrets.map((name) => ({ name, secret: { secretName: name, optional: true } }));
  const freed = freedVolumes(spec, live);
  const volumes = replacing(spec.volumes ?? [], wantedVolumes, {
    isOurs: ({ name }) => freed.includes(name) || secrets.includes(name),
    satisfies: (old, { name }) => old.name === name && old.secret?.secretName === name,
  });

  const wired = { ...live, args: wiredArgs(live.args ?? [], secrets, timeoutSeconds), volumeMounts };
  const containers = spec.containers.map((other) => (other === live ? wired : other));
  const reason = `the agent is to choose among ${secrets.join(', ')}`;
  return [patch(deployment, { spec: { template: { spec: { containers, volumes } } } }, reason)];
}

function replacing<T>(
  present: readonly T[],
  wanted: readonly NoInfer<T>[],
  { isOurs, satisfies }: { isOurs: (old: T) => boolean; satisfies: (old: T, wanted: T) => boolean },
): T[] {
  return [
    ...present.filter((old) => !isOurs(old) || wanted.some((item) => satisfies(old, item))),
    ...wanted.filter((item) => !present.some((old) => satisfies(old, item))),
  ];
}

function wiredArgs(args: string[], secrets: readonly string[], timeoutSeconds: number): string[] {
  const paths = secrets.map((name) => `${MOUNT_FOLDER}${name}/kubeconfig`);
  const isWired =
    isDeepStrictEqual(valuesOf(args, SINGLE), []) &&
    isDeepStrictEqual(valuesOf(args, SEVERAL), paths) &&
    isDeepStrictEqual(valuesOf(args, TIMEOUT), [String(timeoutSeconds)]) &&
    isDeepStrictEqual(valuesOf(args, GATES).filter(isOurGate), [`${GATE}=true`]);
  if (isWired) return args;

  const others = args.flatMap((arg) => {
    if (!arg.startsWith(GATES)) return [SINGLE, SEVERAL, TIMEOUT].some((flag) => arg.startsWith(flag)) ? [] : [arg];
    const gates = valuesOf([arg], GATES).filter((gate) => !isOurGate(gate));
    return gates.length > 0 ? [GATES + gates.join(',')] : [];
  });
  return [...others, ...paths.map((path) => SEVERAL + path), `${TIMEOUT}${timeoutSeconds}`, `${GATES}${GATE}=true`];
}

function valuesOf(args: readonly string[], flag: string): string[] {
  return args.filter((arg) => arg.startsWith(flag)).flatMap((arg) => arg.slice(flag.length).split(','));
}

function isOurGate(gate: string): boolean {
  return gate.startsWith(`${GATE}=`);
}

/** The mounts that hold no bootstrap kubeconfig. The container's own arguments say which do. */
function otherMounts({ args, volumeMounts }: Container): Mount[] {
  const paths = [SINGLE, SEVERAL].flatMap((flag) => valuesOf(args ?? [], flag));
  return (volumeMounts ?? []).filter(({ mountPath }) => !paths.includes(`${mountPath}/kubeconfig`));
}

/** The volumes that are there for the present bootstrap kubeconfigs alone. */
function freedVolumes({ containers, initContainers }: Pod, agent: Container): string[] {
  const stillMounted = [...containers, ...(initContainers ?? [])]
    .flatMap((other) => (other === agent ? otherMounts(agent) : (other.volumeMounts ?? [])))
    .map(({ name }) => name);
  return (agent.volumeMounts ?? []).map(({ name }) => name).filter((name) => !stillMounted.includes(name));
}
