import { marked } from 'marked';
import t from 'tap';
import { objectOf } from 'hubfn';
import { ConfigMap, Secret } from 'hubfn/kinds';
import { planMarkdown } from '../../../../eventing/replay/preview/markdown.js';
import { redact } from '../../../../infra/cli/redact.js';
import { forecastOf } from '../../../support/repository.js';

const LIMIT = 65_536;

const groupOf = (name, value, reason = 'it is time') => {
  const after = objectOf(ConfigMap, { namespace: 'n', name }, { data: { value } });
  return { by: 'fn', reason, key: name, keys: [name], type: 'create', object: after, after };
};

const summaryOf = (groups, impacts, statements) => ({
  changes: { edit: groups, proposed: groups, pending: groups, averted: groups },
  impacts,
  statements,
  hasProposal: true,
  hasBase: true,
});

const impactOf = (names, text) => ({
  type: 'unplace',
  noun: 'cluster',
  verb: ['leaves', 'leave'],
  names,
  target: { kind: 'Placement', names: [text] },
  details: [{ label: 'Carrying', items: [text, text] }],
});

const said = (type, message) => ({ by: 'fn', type, message, key: 'k', keys: ['k'] });

t.test('3,500 clusters that have nothing in common fit in a comment, with every section', async (t) => {
  const names = Array.from({ length: 3500 }, (_, i) => `cluster-${i}`);
  const long = '雲'.repeat(5000);
  const comment = planMarkdown(
    summaryOf(
      names.map((name) => groupOf(name, `${name}${long}`)),
      names.slice(0, 200).map((name) => impactOf(names, name + long)),
      names.flatMap((name) => [said('error', name + long), said('wait', name + long)]),
    ),
    redact,
  );
  t.ok(Buffer.byteLength(comment) < LIMIT, `${Buffer.byteLength(comment)} bytes`);
  t.match(comment, /^### hubfn plan: 3,500 clusters leave Placement/);
  t.equal(marked(comment).match(/<\/details>/g).length, 6, 'no cut leaves a fence open');
  t.equal(comment.match(/\d more did not fit/g).length, 7);
});

t.test("users' text stays text", async (t) => {
  const attempts = [
    '`',
    '``` x',
    '\n```\n',
    '\n`````\n',
    '\r```\r',
    '</details>',
    '\n\n',
    '**',
    '~~~',
    '\\',
    '|',
    '\u001b[2J',
  ];
  for (const attempt of attempts) {
    const text = `${attempt}<img src=x> [PAYLOAD](https://example.com) @PAYLOAD #1${attempt}`;
    const comment = planMarkdown(
      summaryOf([groupOf(text, text, text)], [impactOf([text], text)], [said('warning', text)]),
      redact,
    );
    const html = marked(comment);
    t.match(html, 'PAYLOAD');
    t.notMatch(html.replace(/<code[^]*?<\/code>/g, ''), /PAYLOAD|img|#1/, JSON.stringify(attempt));
    t.notOk(comment.includes('\u001b'));
  }
});

t.test('a secret that the change edits is shown to change, and is not shown', async (t) => {
  const side = (password) => [objectOf(Secret, { namespace: 'n', name: 's' }, { data: { password: btoa(password) } })];
  const comment = planMarkdown((await forecastOf(side('old-password'), side('new-password'))).summary, redact);
  t.match(comment, 'password: REDACTED (changed)');
  t.notMatch(comment, new RegExp(`${btoa('old-password')}|${btoa('new-password')}`));
});
