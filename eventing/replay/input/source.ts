import { UsageError } from '../../support/errors.js';
import type { Origin } from './types.js';

export type Path = readonly PropertyKey[];

/** A stretch of a file's text that holds one value. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export function inputError({ file, line }: Origin, message: string): UsageError {
  return new UsageError(`${file}:${line}: ${message}`);
}

/** A file's text, with `\n` for every line end. */
export class Source {
  #lineStarts?: number[];

  constructor(
    readonly file: string,
    readonly text: string,
    /** For text that was picked out of a file: where each of its lines stood. */
    private readonly lineNumbers?: readonly number[],
  ) {}

  originAt(offset: number): Origin {
    const starts = (this.#lineStarts ??= lineStarts(this.text));
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { file: this.file, line: this.lineNumbers?.[low] ?? low + 1 };
  }

  errorAt(offset: number, message: string): UsageError {
    return inputError(this.originAt(offset), message);
  }

  startOfLine(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf('\n', offset - 1) + 1;
  }
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

/** A value's place in a file. Finding its line takes another parse, so that waits until someone asks. */
export class Place implements Origin {
  constructor(
    readonly file: string,
    private readonly lineOf: (path: Path) => number,
    private readonly path: Path = [],
  ) {}

  at(...path: Path): Place {
    return new Place(this.file, this.lineOf, [...this.path, ...path]);
  }

  get line(): number {
    return this.lineOf(this.path);
  }

  error(message: string): UsageError {
    return inputError(this, message);
  }
}

/** A top-level value of a file. */
export interface Document {
  readonly value: unknown;
  readonly place: Place;
}
