import { counted } from '../../support/text.js';

/** What a change means to those who run the hub. The caller knows that, and gives the worst first. */
export interface Impact {
  /** The word for it in data and in `--fail-on`. */
  readonly type: string;
  /** `2 clusters detached`, with the verb as it stands after one name and after several. */
  readonly noun: string;
  readonly verb: readonly [string, string];
  readonly names: readonly string[];
  /** What the verb points at, as in `leave Placement policies/grc`. */
  readonly target?: { readonly kind: string; readonly names: readonly string[] };
  readonly details?: readonly { readonly label: string; readonly items: readonly string[] }[];
}

/** How a format sets off text that is not ours. */
type Quote = (text: string) => string;

const IN_HEADLINE = 4;

/** `2 clusters detached, 1 denied, 14 leave Placement policies/grc`. */
export function headlineOf(impacts: readonly Impact[], quote: Quote = String): string {
  const shown = impacts.slice(0, IN_HEADLINE).map((impact, i) => phraseOf(impact, quote, impacts[i - 1]));
  return [...shown, ...(impacts.length > shown.length ? ['and more'] : [])].join(', ');
}

export function phraseOf({ noun, verb, names, target }: Impact, quote: Quote = String, previous?: Impact): string {
  const count = previous?.noun === noun ? names.length.toLocaleString('en-US') : counted(names.length, noun);
  const [first = '', ...more] = target?.names ?? [];
  const object =
    target && (more.length > 0 ? counted(target.names.length, target.kind) : `${target.kind} ${quote(first)}`);
  return [count, verb[names.length === 1 ? 0 : 1], object].filter(Boolean).join(' ');
}

/** With the targets, where the phrase only counts them. */
export function detailsOf({ target, details = [] }: Impact): NonNullable<Impact['details']> {
  const targets = target && target.names.length > 1 ? [{ label: `${target.kind}s`, items: target.names }] : [];
  return [...targets, ...details].filter(({ items }) => items.length > 0);
}
