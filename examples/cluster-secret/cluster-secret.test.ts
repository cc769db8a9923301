import assert from 'node:assert/strict';
import { test } from 'node:test';
import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { ManagedCluster } from 'hubfn/ocm';
import { simulate, testHub } from 'hubfn/testing';
import clusterSecret from './cluster-secret.js';

const files = [new URL('hub.yaml', import.meta.url)];
const east = { name: 'east' };
const accepted = objectOf(ManagedCluster, east, { spec: { hubAcceptsClient: true } });
const copy = { namespace: 'east', name: 'registry' };
const original = { namespace: 'platform', name: 'registry-login' };

test('a copy follows the original, and goes before its cluster does', async () => {
  const hub = await testHub(clusterSecret, { files });

  await hub.apply(accepted);
  assert.deepEqual(hub.get(Secret, copy)?.data, { token: 'ZXhhbXBsZQ==' });

  await hub.patch(Secret, original, { data: { token: null, password: 'bmV3' } });
  assert.deepEqual(hub.get(Secret, copy)?.data, { password: 'bmV3' });

  const { writes } = await hub.delete(ManagedCluster, east);
  assert.deepEqual(writes, ['delete Secret east/registry', 'patch ManagedCluster east']);
  assert.equal(hub.get(ManagedCluster, east), undefined);
});

test("someone else's Secret of that name is left alone", async () => {
  const hub = await testHub(clusterSecret, { files, objects: [objectOf(Secret, copy)] });

  assert.deepEqual((await hub.apply(accepted)).writes, []);
  assert.deepEqual((await hub.delete(ManagedCluster, east)).writes, []);
});

test('whatever fails, a cluster has its copy and no copy outlives its cluster', async () => {
  await simulate(clusterSecret, {
    files,
    steps: { join: accepted, leave: (hub) => hub.delete(ManagedCluster, east) },
    atRest: (hub) => assert.equal(Boolean(hub.get(Secret, copy)), Boolean(hub.get(ManagedCluster, east))),
  });
});
