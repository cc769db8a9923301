import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Where memory is plentiful, V8 lets garbage grow to four times the live heap. Each sweep's snapshot becomes such.
  '--heap-growing-percent=20',
  // A run outlasts a young generation of any size, as it waits for the API server. So that need not grow.
  '--semi-space-growth-factor=1',
  // One so small is collected sooner than other threads can be woken for it.
  '--no-parallel-scavenge',
];

/** Trades a fifth more CPU for a fifth less memory. The `node` that starts the CLI takes no flags from us. */
export function keepHeapSmall(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
