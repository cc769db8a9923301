import { conditionOf } from 'hubfn';
import { ACCEPTED, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { CLI, eventually, scratchFile, start } from '../support/processes.js';

/** Set by `npm run test:long`. */
export const LONG = process.env.HUBFN_LONG_TESTS === 'true';

/** Starts `hubfn dev`. By default it sweeps once an hour, so that no tick can cover for a fault in what is tested. */
export async function dev(t, kubeconfig, only, { sweepSeconds = 3600, settings = {} } = {}) {
  const options = ['--kubeconfig', kubeconfig, '--config', scratchFile(t, 'settings.yaml', settings)];
  const program = start(t, CLI, ['dev', '--only', only, '--sweep-seconds', String(sweepSeconds), ...options]);
  await program.logged(/^watching/);
  const said = (pattern) => program.logs().filter(({ msg }) => pattern.test(msg));
  return { ...program, said };
}

export async function acceptedIn(kube) {
  const clusters = await kube.list(ManagedCluster);
  return clusters.filter((c) => conditionOf(c, ACCEPTED)?.status === 'True').map(({ metadata }) => metadata.name);
}

export const allAccepted = (kube, names) =>
  eventually(
    `${names[0]} and the rest to be accepted`,
    async () => {
      const accepted = await acceptedIn(kube);
      return names.every((name) => accepted.includes(name));
    },
    300,
  );
