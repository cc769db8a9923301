import type { ClusterChoice } from '../../eventing/kube/client/kubeconfig.js';
import { MemoryHub } from '../../eventing/kube/memory/memory-hub.js';
import type { Kind, Reader } from '../../eventing/kube/types.js';
import { loadState } from '../../eventing/replay/engine/intake.js';
import { UsageError } from '../../eventing/support/errors.js';
import { connect } from '../process/live.js';
import type { Setup } from '../settings/settings.js';
import { NO_TIME } from '../status/concern.js';
import { knownKinds, readFiles, requireOneStandardInput } from './files.js';

export interface HubChoice extends ClusterChoice {
  readonly state?: readonly string[];
}

/** For a command that only looks: gives `look` the files of `--state`, or without it the live hub. */
export async function lookAt<T>(
  setup: Setup,
  flags: HubChoice,
  kinds: readonly Kind[],
  look: (hub: Reader, now: Date) => Promise<T>,
): Promise<T> {
  if (!flags.state) {
    const client = await connect(flags, setup.runtime);
    return client
      .serverTime()
      .then((now) => look(client, now))
      .finally(() => client.close());
  }
  requireOneStandardInput(flags.state);
  const inputs = await readFiles(flags.state, [...new Set([...knownKinds(setup), ...kinds])], process.stderr);
  // A dump that failed must not pass for a hub that is in order.
  if (inputs.length === 0) throw new UsageError('--state holds no object. Take the dump again.');
  const hub = new MemoryHub([], { now: () => NO_TIME });
  loadState(hub, inputs);
  return look(hub, new Date());
}
