/* global document */
// The page's three scripts are joined into one module, in the order timeline, events, main.

/** Every text reaches the page through here, as a text node. */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && { className });
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export const stateAt = ({ initial, moves }, time) => moves.findLast(([since]) => since <= time)?.[1] ?? initial;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const COLUMNS = 1000;

/** How many members are in each state, in each column of the chart. The last moment has a few columns to itself. */
function countsByColumn(members, { states, start, end }) {
  const columnOf = (time) =>
    end > start ? Math.min(Math.floor(((time - start) / (end - start)) * COLUMNS), COLUMNS - 4) : 0;
  const changes = new Map([[0, states.map(() => 0)]]);
  const add = (time, state, count) => {
    if (state < 0) return;
    const column = columnOf(time);
    changes.set(column, changes.get(column) ?? states.map(() => 0)).get(column)[state] += count;
  };
  for (const { initial, moves } of members) {
    add(start, initial, 1);
    moves.forEach(([time, state], i) => {
      add(time, moves[i - 1]?.[1] ?? initial, -1);
      add(time, state, 1);
    });
  }
  let counts = states.map(() => 0);
  return [...changes]
    .sort(([a], [b]) => a - b)
    .map(([column, change]) => ({ column, counts: (counts = counts.map((count, state) => count + change[state])) }));
}

/** Fills `svg` with the members' states, stacked, and returns the count that its height stands for. */
export function drawStates(svg, members, data) {
  const steps = countsByColumn(members, data);
  const sum = (counts) => counts.reduce((total, count) => total + count, 0);
  const most = Math.max(1, ...steps.map(({ counts }) => sum(counts)));
  const areas = data.states.map(({ name, tone }, state) => {
    const boxes = steps.map(({ column, counts }, i) => {
      if (counts[state] === 0) return '';
      // One among thousands must still show.
      const height = Math.max((100 * counts[state]) / most, 1.5);
      const top = Math.min(100 - (100 * sum(counts.slice(0, state + 1))) / most, 100 - height);
      return `M${column} ${top}H${steps[i + 1]?.column ?? COLUMNS}v${height}H${column}z`;
    });
    const area = shape('path', { d: boxes.join(''), 'shape-rendering': 'crispEdges' }, shape('title', {}, name));
    area.style.fill = `var(--${tone})`;
    return area;
  });
  svg.replaceChildren(...areas);
  return most;
}

/** The life that these members share, as a strip beside a button with the first one's name. */
export function laneOf([member, ...alike], data, choose) {
  const states = [member.initial, ...member.moves.map(([, state]) => state)].flatMap(
    (state) => data.states[state]?.name ?? [],
  );
  const strip = shape('svg', {
    viewBox: `0 0 ${COLUMNS} 100`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': states.join(', then '),
  });
  drawStates(strip, [member], data);
  const button = element('button', '', member.name);
  button.addEventListener('click', () => choose(member.name));
  const others = element('span', 'dim', alike.length > 0 ? ` +${alike.length.toLocaleString('en-US')}` : '');
  return element('div', 'row', element('div', '', button, others), strip);
}
