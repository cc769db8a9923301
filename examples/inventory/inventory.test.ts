import assert from 'node:assert/strict';
import { test } from 'node:test';
import { objectOf } from 'hubfn';
import { JOINED, ManagedCluster } from 'hubfn/ocm';
import { testHub } from 'hubfn/testing';
import inventory from './inventory.js';

test('the inventory hears of a cluster when it joins, and not again', async () => {
  const hub = await testHub(inventory);
  const east = { name: 'east' };

  await hub.apply(objectOf(ManagedCluster, east, { spec: { hubAcceptsClient: true } }));
  assert.equal(hub.events.length, 0);

  await hub.patch(ManagedCluster, east, { status: { conditions: [{ type: JOINED, status: 'True' }] } });
  await hub.patch(ManagedCluster, east, { status: { version: { kubernetes: 'v1.34.0' } } });
  await hub.sweep();
  assert.deepEqual(
    hub.events.map(({ type }) => type),
    ['com.example.inventory.cluster-joined'],
  );
});
