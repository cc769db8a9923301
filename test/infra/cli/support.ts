import { timestamp } from 'hubfn';
import { objectId } from '../../../eventing/kube/objects.js';
import { addonConfig, cluster, NOW } from '../../support/fixtures.js';
import { hubfn, scratchFile } from '../../support/processes.js';

export const AT_NOON = ['--now', timestamp(NOW)];

/** A file with one of these objects or events on each line. */
export const linesOf = (t, ...values) => scratchFile(t, 'input.json', values.map((v) => JSON.stringify(v)).join('\n'));

export const imported = (name, enabled = ['searchCollector']) => [cluster(name), addonConfig(name, enabled)];

export const cloudEvent = (type, data, time = NOW) => ({
  specversion: '1.0',
  id: 'event',
  source: 'https://hub',
  type: `dev.knative.${type}`,
  time: timestamp(time),
  data,
});

/** Replays from noon. `find` looks into the final hub, and `report` is what a person would read. */
export async function replayed(t, inputs, args = []) {
  const { status, stdout, stderr } = await hubfn(['replay', ...AT_NOON, '-o', 'json', ...args, linesOf(t, ...inputs)]);
  const items = stdout ? JSON.parse(stdout).items : [];
  const find = (kind, name, namespace) =>
    items.find((object) => objectId(object, object.metadata) === objectId(kind, { namespace, name }));
  return { status, items, find, report: stderr, dump: stdout };
}

/** The dump of a converged hub on which these inputs were played, with agents. */
export const dumpOf = async (t, inputs) => scratchFile(t, 'hub.json', (await replayed(t, inputs, ['--agents'])).dump);
