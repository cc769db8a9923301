import type { KubeObject } from '../kube/types.js';
import { replay as play } from '../replay/engine/replay.js';
import { checkExpectations } from '../replay/expect/check.js';
import { readExpectations } from '../replay/expect/read.js';
import { Printer } from '../replay/report/printer.js';
import { Report } from '../replay/report/report.js';
import { refuseUnknown } from '../support/options.js';
import { type Files, type Functions, type HubOptions, inputsAt, loadFixture, pathOf, redact } from './fixture.js';

/** The arguments and flags of `hubfn replay`. */
export interface ReplayOptions extends Pick<HubOptions, 'settings'> {
  /** Events or manifests, to play in order. */
  readonly files: Files;
  /** What the hub holds beforehand. */
  readonly state?: Files;
  /** What the final hub must hold. */
  readonly expect?: Files;
  /** Where the clock starts: by default at the first event's time, or else the present. */
  readonly now?: Date | string;
  /** Afterwards, moves the clock on and sweeps. */
  readonly advanceSeconds?: number;
}

export interface Replayed {
  /** The final hub. */
  readonly objects: KubeObject[];
  /** What `hubfn replay` would print. */
  readonly report: string;
}

/** `hubfn replay`, from a test. Throws with the report if a function fails or an expectation is not met. */
export async function replay(definitions: Functions, options: ReplayOptions): Promise<Replayed> {
  refuseUnknown(options, ['files', 'state', 'expect', 'settings', 'now', 'advanceSeconds'], 'replay');
  const { files, expect = [], settings, advanceSeconds } = options;
  const fixture = await loadFixture(definitions, { files: options.state, settings, now: options.now });
  const { functions, kinds, state } = fixture;
  const inputs = await inputsAt(files, kinds);
  const expectations = (await Promise.all(expect.map((file) => readExpectations(pathOf(file), kinds)))).flat();

  let text = '';
  const printer = new Printer((line) => (text += line), redact);
  const [report, now] = [new Report(printer), options.now === undefined ? undefined : fixture.now];
  const objects = await play({ functions, inputs, state, now, advanceSeconds }, (step) => report.step(step));
  report.close();

  const met = expect.length === 0 || checkExpectations(expectations, objects, printer);
  if (!met || report.failed) throw new Error(`The replay ${met ? 'failed' : 'did not end as expected'}:\n\n${text}`);
  return { objects, report: text };
}
