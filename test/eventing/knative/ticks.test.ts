import fc from 'fast-check';
import t from 'tap';
import { scheduleOf } from '../../../eventing/knative/ticks.js';
import { ALL_NAMES, setupOf } from '../../support/catalogue.js';

const DAY = 86_400;

/** The seconds of a day at which a schedule fires. */
function firings(schedule) {
  const [seconds, minutes, hours] = [60, 60, 24].map((count, i) => {
    const field = schedule.split(' ')[i].replace('*', `0-${count - 1}`);
    const [first, last = first, step = 1] = field.split(/[-/]/).map(Number);
    return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, n) => first + n * step);
  });
  return hours.flatMap((h) => minutes.flatMap((m) => seconds.map((s) => h * 3600 + m * 60 + s)));
}

const gapsOf = (times) => new Set(times.map((time, i) => (times[i + 1] ?? times[0] + DAY) - time));

t.test('ticks are evenly spaced where cron allows it', async (t) => {
  for (const tickSeconds of [1, 15, 60, 300, 3600, 7200, DAY]) {
    t.strictSame([...gapsOf(firings(scheduleOf({ name: 'any', tickSeconds })))], [tickSeconds]);
  }
});

t.test('ticks are never further apart than asked', async (t) => {
  const ticked = fc.record({
    name: fc.string(),
    tickSeconds: fc.oneof(...[200, 2 * DAY].map((max) => fc.integer({ min: 5, max }))),
  });
  const property = fc.property(ticked, (fn) => Math.max(...gapsOf(firings(scheduleOf(fn)))) <= fn.tickSeconds);
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 100 }));
});

t.test('the functions that tick seldom never tick together', async (t) => {
  const seldom = setupOf(ALL_NAMES).functions.filter(({ tickSeconds }) => tickSeconds >= 300);
  const times = seldom.flatMap((fn) => firings(scheduleOf(fn)));
  t.ok(seldom.length > 1);
  t.equal(new Set(times).size, times.length);
});
