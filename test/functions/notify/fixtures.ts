import { objectOf } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { ACCEPTED, AVAILABLE, JOINED } from '../../../functions/_ocm/cluster.js';
import { ago, cluster, condition, NOW } from '../../support/fixtures.js';

export const LEDGER = { namespace: 'hubfn', name: 'hubfn-notify' };

const STATES = {
  pending: {},
  unjoined: { [ACCEPTED]: 'True', [AVAILABLE]: 'Unknown' },
  available: { [ACCEPTED]: 'True', [JOINED]: 'True', [AVAILABLE]: 'True' },
  unavailable: { [ACCEPTED]: 'True', [JOINED]: 'True', [AVAILABLE]: 'False' },
  unknown: { [ACCEPTED]: 'True', [JOINED]: 'True', [AVAILABLE]: 'Unknown' },
  denied: { [ACCEPTED]: 'False', [JOINED]: 'True', [AVAILABLE]: 'Unknown' },
};

/** `since` is when its availability last changed. */
export const inState = (name, state, since = NOW) =>
  cluster(name, {
    conditions: Object.entries(STATES[state]).map(([type, status]) =>
      condition(type, status, 'Reported', type === AVAILABLE ? since : ago(3600)),
    ),
  });

export const rollout = (state, since = '2030-01-01T11:00:00Z') =>
  objectOf(
    ConfigMap,
    { namespace: 'hubfn', name: 'hubfn-rollout-addon-render', labels: { 'hubfn/rollout': 'addon-render' } },
    { data: { state, id: 'first', since, cause: 'a new image', message: 'east is unhealthy' } },
  );
