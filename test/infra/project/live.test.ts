import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Namespace, Secret } from 'hubfn/kinds';
import { ManagedCluster } from 'hubfn/ocm';
import { applyAll, IMAGE, parseObjects, rbacInEffect } from '../../support/deployed.js';
import { cluster, namespace } from '../../support/fixtures.js';
import { CLI, eventually, start } from '../../support/processes.js';
import { folderWith, startedProject } from '../../support/project.js';
import { NEEDS_HUB, realHub, sender } from '../../support/real.js';

t.test("a project's function on a real API server", NEEDS_HUB, async (t) => {
  const [hub, project] = await Promise.all([realHub(t, [ManagedCluster]), startedProject(t)]);
  const east = { name: 'east' };
  const labels = async () => (await hub.kube.get(Namespace, east)).metadata.labels;
  await hub.add(cluster('east'), namespace('east'));
  await hub.kube.patch(ManagedCluster, east, { metadata: { labels: { team: 'payments' } } });

  await t.test('its bundle does its job from an empty folder, under its generated account', async (t) => {
    await project.hubfn('build');
    const objects = parseObjects((await project.hubfn('manifests', '--image', IMAGE)).stdout);
    await applyAll(hub, objects);
    await rbacInEffect(hub, objects);
    const account = { namespace: 'hubfn', name: 'team-label' };
    const kubeconfig = hub.server.kubeconfigFor(await hub.tokenFor(account));

    const { path } = folderWith(t, { 'settings.yaml': 'team-label: {}\n' });
    copyFileSync(join(project.path, 'dist/team-label.mjs'), join(path, 'team-label.mjs'));
    const args = ['--port', '0', '--kubeconfig', kubeconfig, '--config', 'settings.yaml'];
    const program = start(t, 'team-label.mjs', args, { cwd: path });
    const { send, tick } = sender((await program.logged(/^listening/)).url);

    t.equal(await send('update', ManagedCluster, east), 204);
    t.equal((await labels()).team, 'payments');
    await hub.kube.patch(Namespace, east, { metadata: { labels: { team: null } } });
    t.equal(await tick(), 204);
    t.equal((await labels()).team, 'payments', 'a sweep repairs it');

    t.notOk(await hub.allows(account, { verb: 'delete', resource: 'namespaces' }));
    t.notOk(await hub.allows(account, { verb: 'get', resource: Secret.plural }));
    t.notOk(
      await hub.allows(account, {
        verb: 'patch',
        group: 'cluster.open-cluster-management.io',
        resource: 'managedclusters',
      }),
    );
  });

  await t.test('record and doctor take it as they do a built-in one', async (t) => {
    const { stdout } = await project.hubfn('record', '--duration', '0s', '--kubeconfig', hub.kubeconfig);
    t.match(stdout.split('\n')[0], '"functions":["team-label"]');
    t.match((await project.hubfn('doctor', '--kubeconfig', hub.kubeconfig)).stdout, /ok +team-label/);
  });

  await t.test('dev --watch follows a save, and outlives a syntax error', async (t) => {
    const file = 'functions/team-label.ts';
    const original = readFileSync(join(project.path, file), 'utf8');
    const program = start(t, CLI, ['dev', '--watch', '--kubeconfig', hub.kubeconfig], { cwd: project.path });
    await program.logged(/^watching/);

    project.write({ [file]: original.replace('{ team:', '{ owner:') });
    await eventually('the new version to write', async () => (await labels()).owner === 'payments');

    project.write({ [file]: `${original}\n]` });
    t.match((await program.logged(/last good version/)).msg, /^functions\/team-label.ts:\d+: Unexpected "]"/);
    await hub.kube.patch(ManagedCluster, east, { metadata: { labels: { team: 'search' } } });
    await eventually('the last good version to write', async () => (await labels()).owner === 'search');
    t.equal((await labels()).team, 'payments', 'the first version no longer runs');

    t.equal((await program.stop()).status, 0);
  });

  await t.test('kind reads a CRD from the hub', async (t) => {
    const kind = (name) => project.hubfn('kind', name, '--kubeconfig', hub.kubeconfig);
    const name = 'managedclusters.cluster.open-cluster-management.io';
    t.match(await kind('managedclusters'), { status: 2, stderr: name });
    t.match(await kind(name), { status: 0 });
    t.match(
      readFileSync(join(project.path, 'kinds/managed-cluster.ts'), 'utf8'),
      "plural: 'managedclusters',\n  namespaced: false,",
    );
  });
});
