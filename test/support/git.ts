import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { scratchFile } from './processes.js';

/** An empty repository on branch main, which heeds nobody's settings and is removed when the test ends. */
export function gitRepository(t) {
  const folder = dirname(scratchFile(t, '.gitignore', ''));
  const options = { cwd: folder, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }, stdio: 'pipe' };
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (...args) => String(execFileSync('git', [...author, ...args], options)).trim();
  git('init', '--initial-branch', 'main');
  return { folder, git, commit: () => (git('add', '--all'), git('commit', '--message', 'Change')) };
}
