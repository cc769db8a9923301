import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { ofKind, parseObjects } from '../../support/deployed.js';
import { cluster } from '../../support/fixtures.js';
import { ROOT, scratchFile } from '../../support/processes.js';

t.test('the tarball works outside the checkout, with nothing installed', async (t) => {
  const input = scratchFile(t, 'east.json', cluster('east'));
  const folder = dirname(input);
  const run = (program, args, cwd = folder) =>
    execFileSync(program, args, {
      cwd,
      env: { PATH: process.env.PATH, HOME: folder },
      encoding: 'utf8',
      stdio: 'pipe',
    });

  // Some versions of npm run `prepare` even under --ignore-scripts, and that would rebuild dist/ under other tests.
  // So a copy is packed, without its scripts.
  const source = join(folder, 'source');
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const path of [...manifest.files, '.gitignore'])
    cpSync(join(ROOT, path), join(source, path), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
  const tarball = run('npm', [
    'pack',
    '--ignore-scripts',
    '--offline',
    '--silent',
    '--no-update-notifier',
    source,
  ]).trim();
  run('tar', ['-xzf', tarball]);

  const bin = join(folder, 'package', manifest.bin.hubfn);
  t.match(scripts.prepare, /build/, 'an install from git builds it');
  t.ok(ofKind(parseObjects(run(bin, ['manifests', '--image', 'hubfn'])), 'Service').length > 0);
  const { items } = JSON.parse(run(bin, ['replay', input, '-o', 'json']));
  t.ok(ofKind(items, 'Namespace').some(({ metadata }) => metadata.name === 'east'));
});
