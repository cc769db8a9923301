/* global element, counted */

const PAGE_SIZE = 100;
const SIGNS = { '+': 'added', '~': 'changed', '-': 'removed' };

/** Makes rows only as they are asked for, which keeps a long replay quick. */
export function paged(items, rowOf, from = 0) {
  const rows = items.slice(from, from + PAGE_SIZE).map(rowOf);
  const left = items.length - from - rows.length;
  if (left === 0) return rows;
  const more = element('button', 'more', `Show more (${left.toLocaleString('en-US')} left)`);
  more.addEventListener('click', () => {
    const next = paged(items, rowOf, from + PAGE_SIZE);
    more.replaceWith(...next);
    next[0].querySelector('summary').focus();
  });
  return [...rows, more];
}

/** Its contents are made when it is first opened. */
function foldout(heading, contents) {
  const details = element('details', '', element('summary', '', ...heading));
  details.addEventListener('toggle', () => details.append(element('div', '', ...contents())), { once: true });
  return details;
}

// The texts are those of the terminal's report: a reason at two spaces, and further in, its writes and their diffs.
const textsOf = ([member, numbers], { texts }) => numbers.map((number) => texts[number].split('\0').join(member));
const headlineOf = (text) => text.slice(2, text.indexOf('\n'));
const failed = (text) => /^ {2}\S+ failed:/.test(text);

function diffOf(lines, indent) {
  const spans = lines.map((line) =>
    element('span', SIGNS[/^(?: {4}){1,2}(\S)/.exec(line)?.[1]] ?? 'dim', `${line.slice(indent)}\n`),
  );
  return spans.length > 0 ? [element('pre', '', ...spans)] : [];
}

function reasonsOf(part, data) {
  return textsOf(part, data).flatMap((text) => {
    const [, speaker = '', words] = /^(\S+(?=: | (?:waits for|would send|warns:|notes:|failed:|is idle:)))?(.*)/s.exec(
      headlineOf(text),
    );
    const heading = element('h3', failed(text) ? 'removed' : '', element('b', '', speaker), words);
    return [heading, ...diffOf(text.trimEnd().split('\n').slice(1), 4)];
  });
}

/** The last word, and a mark if anything failed. */
function gistOf(parts, data) {
  const hasFailure = parts.some(([, numbers]) => numbers.some((number) => failed(data.texts[number])));
  const last = parts[0] && textsOf(parts[0], data).at(-1);
  return [
    ...(hasFailure ? [element('b', 'removed', 'failed')] : []),
    element('span', 'dim', last ? headlineOf(last) : ''),
  ];
}

export function eventRow({ time, title, origin, cause, parts }, data, clock) {
  const named = parts.map(([member]) => member).filter((name) => data.names.has(name));
  const about =
    named.length > 1 ? counted(named.length, data.noun) : named.filter((name) => !title.includes(name)).join();
  const heading = [
    element('time', '', clock(time)),
    element('b', '', title),
    ...(about ? [element('span', '', about)] : []),
  ];
  const partRow = (part) =>
    foldout([element('b', '', part[0] || 'the hub'), ...gistOf([part], data)], () => reasonsOf(part, data));
  return foldout([...heading, ...gistOf(parts, data)], () => [
    element('p', 'dim', origin),
    ...textsOf(cause, data).flatMap((text) => diffOf(text.trimEnd().split('\n'), 8)),
    ...(parts.length === 1 ? reasonsOf(parts[0], data) : paged(parts, partRow)),
  ]);
}
