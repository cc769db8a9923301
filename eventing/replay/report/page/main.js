/* global document, element, counted, stateAt, drawStates, laneOf, paged, eventRow */

const MOST_LANES = 6;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
data.names = new Set(data.members.map(({ name }) => name));
const { noun, states, start, end } = data;
const [search, from] = [byId('search'), byId('from')];

const iso = (time) => new Date(time).toISOString().slice(0, 19).replace('T', ' ');
const oneDay = iso(start).slice(0, 10) === iso(end).slice(0, 10);
const clock = (time) => iso(time).slice(oneDay ? 11 : 5);
const fromTime = () => start + from.valueAsNumber * 1000;

/** A whole name finds that member alone, though `east` is also part of `east-2`. */
function matcher() {
  const text = search.value.trim().toLowerCase();
  const exact = data.members.some(({ name }) => name.toLowerCase() === text);
  return (name) => (exact ? name.toLowerCase() === text : name.toLowerCase().includes(text));
}

function showFleet() {
  const matches = matcher();
  const members = data.members.filter(({ name }) => matches(name));
  byId('fleet-title').textContent = `${counted(members.length, noun)} by state`;
  const most = drawStates(byId('chart'), members, data);
  byId('scale').replaceChildren(...[most, 0].map((count) => element('span', '', count.toLocaleString('en-US'))));

  // Members that went through the same states share a lane, unless there is room for each.
  const storyOf = ({ name, initial, moves }) =>
    members.length <= MOST_LANES ? name : [initial, ...moves.map(([, state]) => state)].join();
  const lanes = [...Map.groupBy(members, storyOf).values()]
    .sort(([a], [b]) => b.moves.length - a.moves.length)
    .slice(0, MOST_LANES);
  byId('lanes').replaceChildren(...lanes.map((alike) => laneOf(alike, data, choose)));
  const rest = members.length - lanes.flat().length;
  byId('more-lanes').textContent = rest > 0 ? `${rest.toLocaleString('en-US')} more changed less.` : '';
  showMoment();
}

function showMoment() {
  const [matches, time] = [matcher(), fromTime()];
  const members = data.members.filter(({ name }) => matches(name));
  const legend = states.flatMap(({ name, tone }, state) => {
    if (!members.some(({ initial, moves }) => initial === state || moves.some((move) => move[1] === state))) return [];
    const [then, last] = [time, Infinity].map((at) =>
      members.filter((member) => stateAt(member, at) === state).length.toLocaleString('en-US'),
    );
    const item = element(
      'li',
      '',
      `${name} `,
      element('b', '', then),
      element('span', 'dim', then === last ? '' : ` → ${last} at the end`),
    );
    item.style.setProperty('--tone', `var(--${tone})`);
    return item;
  });
  byId('legend').replaceChildren(...legend);
  byId('cursor').style.left = `${end > start ? (100 * (time - start)) / (end - start) : 0}%`;
  byId('from-text').value = from.ariaValueText = clock(time);

  const events = data.events.flatMap((event) => {
    const parts = event.parts.filter(([member]) => matches(member));
    return event.time >= time && (parts.length > 0 || matches(event.cause[0])) ? { ...event, parts } : [];
  });
  const whose = search.value.trim() && ` for “${search.value.trim()}”`;
  byId('events-title').textContent =
    `${counted(events.length, 'event')}${whose}${time > start ? ` from ${clock(time)}` : ''}`;
  byId('events').replaceChildren(...paged(events, (event) => eventRow(event, data, clock)));
}

function choose(name) {
  search.value = name;
  search.focus();
  showFleet();
}

/** Goes to the next or the previous second in which something happened. */
function moveInTime(by) {
  const seconds = data.events.map(({ time }) => Math.floor((time - start) / 1000));
  const now = from.valueAsNumber;
  from.value = by > 0 ? (seconds.find((s) => s > now) ?? from.max) : (seconds.findLast((s) => s < now) ?? 0);
  showMoment();
}

function moveFocus(by) {
  const rows = [...document.querySelectorAll('summary, .more')].filter((row) => row.checkVisibility());
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

const KEYS = { Escape: () => choose(''), '/': () => search.select(), j: () => moveFocus(1), k: () => moveFocus(-1) };
const KEYS_WITHIN = new Map([
  [search, { Escape: KEYS.Escape, Enter: KEYS.j, ArrowDown: KEYS.j }],
  [from, { ...KEYS, ArrowRight: () => moveInTime(1), ArrowLeft: () => moveInTime(-1) }],
]);

document.addEventListener('keydown', (event) => {
  const action = (KEYS_WITHIN.get(event.target) ?? KEYS)[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
search.addEventListener('input', showFleet);
from.addEventListener('input', showMoment);
byId('plot').addEventListener('click', ({ clientX, currentTarget }) => {
  const { left, width } = currentTarget.getBoundingClientRect();
  from.value = ((clientX - left) / width) * from.max;
  showMoment();
});

from.max = Math.floor((end - start) / 1000);
byId('span').textContent = `${iso(start)} to ${oneDay ? clock(end) : iso(end)} UTC`;
byId('search-label').textContent = `Find a ${noun}`;
byId('axis').append(
  ...(end > start ? [0, 1, 2, 3, 4] : [0]).map((i) => element('span', '', clock(start + ((end - start) * i) / 4))),
);
byId('fleet').hidden = data.members.length === 0;
if (data.abridgedFrom !== undefined) {
  byId('abridged').textContent =
    `To keep this page small, events after ${clock(data.abridgedFrom)} have no diffs. For those, replay with --since or --key.`;
}
showFleet();
