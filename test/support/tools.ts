import { findProgram } from '../../infra/local/binaries.js';

/** Options for a test that needs these programs. Without one it is skipped, except in CI, where it fails. */
export function needs(...programs) {
  const missing = programs.filter((program) => !findProgram(program));
  return { skip: missing.length > 0 && process.env.CI !== 'true' && `needs ${missing.join(', ')}: see .ci/tools` };
}

export function program(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} was not found. Run .ci/tools.`);
  return path;
}
