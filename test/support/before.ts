// Runs once before the suites, so that they do not race to install the same binaries.
import { HOW_TO_GET_BINARIES, obtainBinaries } from '../../infra/local/binaries.js';

if (!obtainBinaries()) {
  const fate = process.env.CI === 'true' ? 'FAIL' : 'be SKIPPED';
  console.error(`\n!!! The suites that need a real API server will ${fate}.\n!!! ${HOW_TO_GET_BINARIES}\n`);
}
