import t from 'tap';
import { describeCorrection, ServerClock } from '../../../../eventing/kube/client/server-clock.js';

const header = (secondsAhead) => new Date(Date.now() + secondsAhead * 1000).toUTCString();
const minutesAhead = (clock) => Math.round((clock.now().getTime() - Date.now()) / 60_000) + 0;

t.test('the clock follows the server, and reports each correction once', async (t) => {
  const clock = new ServerClock();
  const said = [];
  clock.onCorrection = (seconds) => said.push(describeCorrection(seconds));
  for (const minutes of [0, -11, -11, 5, 0]) {
    const sentAt = Date.now();
    clock.observe(header(minutes * 60), sentAt);
    t.equal(minutesAhead(clock), minutes);
  }
  t.match(said, [/m\w* ahead of/, /m\w* behind/, /agrees/]);
  t.equal(said.length, 3);
});

t.test('an answer that was slow, or has no date, corrects nothing', async (t) => {
  const clock = new ServerClock();
  clock.observe(header(-120), Date.now() - 120_000);
  for (const unreadable of [undefined, 'soon']) clock.observe(unreadable, Date.now());
  t.equal(minutesAhead(clock), 0);
});
