import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { ALL_NAMES } from '../../support/catalogue.js';
import { ofKind, parseObjects } from '../../support/deployed.js';
import { cluster } from '../../support/fixtures.js';
import { ROOT, scratchFile } from '../../support/processes.js';

// esbuild escapes such characters in strings, but not in regular expressions.
t.test(
  'no bundle has a character beyond Latin-1, for which V8 would hold all its text at two bytes each',
  async (t) => {
    for (const name of ['hubfn.js', ...ALL_NAMES.map((name) => `${name}.mjs`)]) {
      const text = readFileSync(join(ROOT, 'dist', name), 'utf8');
      const at = text.search(/[\u0100-\uffff]/);
      t.equal(at < 0 ? '' : text.slice(at - 30, at + 30), '', name);
    }
  },
);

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
  for (const path of [...manifest.files.map((pattern) => pattern.split('/')[0]), '.gitignore'])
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

  // As npm leaves it in a project: beside its one dependency and its one peer.
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  t.strictSame(declared, ['esbuild', 'zod']);
  const installed = join(folder, 'node_modules/hubfn');
  mkdirSync(dirname(installed));
  renameSync(join(folder, 'package'), installed);
  for (const name of declared) symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));

  const imports = ['hubfn', 'hubfn/kinds', 'hubfn/ocm', 'hubfn/testing'].map((name) => `import '${name}';`);
  t.equal(run('node', ['--input-type=module', '--eval', imports.join('')]), '', 'each entry point loads');
  t.ok(existsSync(join(installed, 'docs/tutorial.md')));

  const hubfn = join(installed, manifest.bin.hubfn);
  run(hubfn, ['init', 'fleet', '--from', tarball]);
  run(hubfn, ['build'], join(folder, 'fleet'));
  for (const file of ['dist/team-label.mjs', 'vendor/hubfn.tgz', '.dockerignore', '.github/workflows/functions.yaml']) {
    t.ok(existsSync(join(folder, 'fleet', file)), file);
  }
});
