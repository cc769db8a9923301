import { timestamp } from 'hubfn';
import { Lease } from 'hubfn/kinds';
import { refOf } from '../../eventing/kube/objects.js';
import { FLUSH_SECONDS } from '../../eventing/replay/recording/recorder.js';
import { RecordingWriter } from '../../eventing/replay/recording/writer.js';
import { AVAILABLE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { redact } from '../../infra/cli/redact.js';
import { NOW } from './fixtures.js';

const TICK_SECONDS = 15;
const OUTAGE_SECONDS = 600;

/**
 * Records a made-up night on a hub that holds these objects, with the real writer. Agents renew as OCM's do, every 60
 * to 75 s, and report their capacity about once an hour. Each of the `silent` clusters is away once, for ten minutes.
 */
export function recordNight(sink, objects, { seconds, functions, silent = [], seed = 1 }) {
  let state = seed;
  const random = (below) => Math.floor(((state = (state * 48_271) % (2 ** 31 - 1)) / 2 ** 31) * below);
  let version = 1_000_000;
  const versioned = (object, metadata = {}) => ({
    ...object,
    metadata: { ...object.metadata, ...metadata, resourceVersion: String((version += 1 + random(5))) },
  });
  const at = (ms) => new Date(NOW.getTime() + ms);

  const writer = new RecordingWriter('https://hub.example:6443', sink, redact);
  const change = (ms, kind, object) => writer.change(at(ms), kind, { verb: 'update', ref: refOf(object), object });
  const kindOf = ({ kind }) => (kind === 'Lease' ? Lease : { needsManagedFields: false });
  writer.header(NOW, { functions, unrecorded: [], tickSeconds: TICK_SECONDS });
  for (const object of objects) writer.state(NOW, kindOf(object), object);
  writer.ready(NOW, []);

  const leases = new Map(
    objects.filter(({ kind }) => kind === 'Lease').map((lease) => [lease.metadata.namespace, lease]),
  );
  const agenda = Array.from({ length: seconds }, () => []);
  const plan = (ms, agent) => agenda[Math.floor(ms / 1000)]?.push({ ms, agent });
  for (const cluster of objects.filter(({ kind }) => kind === 'ManagedCluster')) {
    const { name } = cluster.metadata;
    const awayAt = silent.includes(name) ? random((seconds - 2 * OUTAGE_SECONDS) * 1000) : Infinity;
    plan(random(60_000), { cluster, lease: leases.get(name), awayAt });
  }

  function renew({ ms, agent }) {
    const sent = at(ms - 5 - random(200));
    const renewTime = sent.toISOString().replace('Z', `${String(random(1000)).padStart(3, '0')}Z`);
    const managedFields = [
      entryOf('registration', NOW, { 'f:metadata': { 'f:labels': { '.': {} } }, 'f:spec': { 'f:holderIdentity': {} } }),
      entryOf('registration-agent', sent, { 'f:spec': { 'f:renewTime': {} } }),
    ];
    change(ms, Lease, versioned({ ...agent.lease, spec: { ...agent.lease.spec, renewTime } }, { managedFields }));

    if (agent.returning || random(53) === 0) {
      const { status } = agent.cluster;
      const back = (condition) =>
        condition.type === AVAILABLE ? { ...condition, lastTransitionTime: timestamp(sent) } : condition;
      const conditions = agent.returning ? status.conditions.map(back) : status.conditions;
      const allocatable = { cpu: `${random(64_000)}m`, memory: `${random(2 ** 28)}Ki` };
      agent.cluster = versioned({ ...agent.cluster, status: { ...status, conditions, allocatable } });
      change(ms, ManagedCluster, agent.cluster);
    }
    agent.returning = ms >= agent.awayAt;
    if (agent.returning) agent.awayAt = Infinity;
    plan(ms + (agent.returning ? OUTAGE_SECONDS * 1000 : 60_000 + random(15_000)), agent);
  }

  for (const [second, due] of agenda.entries()) {
    due
      .sort((a, b) => a.ms - b.ms)
      .splice(0)
      .forEach(renew);
    // A recorder begins to tick once it has listed the hub, and so is out of step with the functions.
    if (second % TICK_SECONDS === 2) writer.tick(at(second * 1000 + 999));
    if (second % FLUSH_SECONDS === 0) writer.flush();
  }
  writer.tick(at(seconds * 1000));
  sink.close?.();
  return writer.counts;
}

function entryOf(manager, time, fieldsV1) {
  return {
    manager,
    operation: 'Update',
    apiVersion: Lease.apiVersion,
    time: timestamp(time),
    fieldsType: 'FieldsV1',
    fieldsV1,
  };
}
