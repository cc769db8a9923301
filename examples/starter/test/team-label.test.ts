import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Namespace } from 'hubfn/kinds';
import { ManagedCluster } from 'hubfn/ocm';
import { simulate, testHub } from 'hubfn/testing';
import teamLabel from '../functions/team-label.js';

const files = [new URL('../examples/hub.yaml', import.meta.url)];
const east = { name: 'east' };
const team = (name: string | null) => ({ metadata: { labels: { team: name } } });

test("a namespace follows its cluster's team", async () => {
  const hub = await testHub(teamLabel, { files });

  await hub.patch(ManagedCluster, east, team('payments'));
  assert.equal(hub.get(Namespace, east)?.metadata.labels?.team, 'payments');

  await hub.patch(ManagedCluster, east, team(null));
  assert.equal(hub.get(Namespace, east)?.metadata.labels?.team, undefined);
});

test('it does so through lost events, crashes and a second replica', async () => {
  await simulate(teamLabel, {
    files,
    steps: {
      assign: (hub) => hub.patch(ManagedCluster, east, team('payments')),
      unassign: (hub) => hub.patch(ManagedCluster, east, team(null)),
    },
    atRest(hub) {
      assert.equal(
        hub.get(Namespace, east)?.metadata.labels?.team,
        hub.get(ManagedCluster, east)?.metadata.labels?.team,
      );
    },
  });
});
