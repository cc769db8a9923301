import t from 'tap';
import * as z from 'zod';
import { defineFunction } from 'hubfn';
import { loadSetup } from '../../../infra/settings/settings.js';
import { scratchFile } from '../../support/processes.js';

// Each shows the settings it was given as its one caution.
const define = (name, parts) =>
  defineFunction({
    name,
    summary: name,
    watches: [],
    access: [],
    cautions: (s) => [JSON.stringify(s)],
    keys: [{ name: 'one' }],
    plan: async () => [],
    ...parts,
  });
const DEFINITIONS = [
  define('painter', {
    settings: z.strictObject({
      glossy: z.boolean().default(false),
      brush: z.strictObject({ width: z.int() }).optional(),
    }),
  }),
  define('sprayer', {}),
  define('builder', { settings: z.strictObject({ side: z.enum(['host', 'member']) }) }),
];

const load = (t, text, only = ['painter']) =>
  loadSetup(DEFINITIONS, { only, config: scratchFile(t, 'hubfn.yaml', text) });

t.test('without a file, functions run with their default settings', async (t) => {
  const { functions, runtime } = await loadSetup(DEFINITIONS, { only: ['painter'] });
  t.strictSame(
    functions.map(({ name, cautions }) => [name, ...cautions]),
    [['painter', '{"glossy":false}']],
  );
  t.equal(runtime.concurrency, 64);
});

const sameSettings = {
  plain: 'painter:\n  glossy: true\n',
  JSON: '{"painter": {"glossy": true}}',
  'a YAML 1.1 boolean': 'painter: {glossy: yes}',
  'a byte order mark and CRLF': '\uFEFFpainter:\r\n  glossy: true\r\n',
  'UTF-16': Buffer.from('\uFEFFpainter:\n  glossy: true\n', 'utf16le'),
  'separators and an empty section': '---\npainter: {glossy: true}\nsprayer:\n---\n',
};
for (const [name, text] of Object.entries(sameSettings)) {
  t.test(`reads ${name}`, async (t) => t.strictSame((await load(t, text)).functions[0].cautions, ['{"glossy":true}']));
}

t.test('an empty file changes nothing', async (t) => {
  t.strictSame((await load(t, '# nothing yet\n')).functions[0].cautions, ['{"glossy":false}']);
});

const mistakes = [
  {
    name: 'a misspelt function in --only',
    only: ['panter'],
    want: 'There is no function panter. Did you mean painter?',
  },
  { name: 'a function like no other', only: ['zzz'], want: 'Choose from painter, sprayer, builder.' },
  {
    name: 'a misspelt section',
    text: '\nPainters: {}',
    want: 'hubfn.yaml:2: there is no function Painters. Did you mean painter?',
  },
  {
    name: 'a misspelt setting',
    text: 'painter:\n  glosy: true',
    want: 'hubfn.yaml:2: painter has no setting glosy. Did you mean glossy?',
  },
  {
    name: 'a misspelt nested setting',
    text: 'painter:\n  brush:\n    width: 1\n    widht: 1',
    want: 'hubfn.yaml:4: painter.brush has no setting widht. Did you mean width?',
  },
  {
    name: 'a wrong type',
    text: 'painter:\n  glossy: "true"',
    want: /hubfn.yaml:2: painter.glossy: .*expected boolean/,
  },
  {
    name: 'a mistake for a function that is not chosen',
    text: 'builder:\n  side: left',
    want: /hubfn.yaml:2: builder.side: .*"host"/,
  },
  { name: 'a missing required setting', only: ['builder'], want: 'builder.side must be set' },
  {
    name: 'a runtime setting out of range',
    text: 'runtime:\n  concurrency: 0',
    want: 'hubfn.yaml:2: runtime.concurrency',
  },
  { name: 'a syntax error', text: 'painter:\n  glossy: [true\nbuilder: {}', want: /hubfn.yaml:3: / },
  {
    name: 'a repeated section',
    text: 'painter: {}\npainter: {}',
    want: /hubfn.yaml:2: the key painter is given twice/,
  },
  {
    name: 'a second document',
    text: 'painter: {}\n---\nbuilder: {}',
    want: 'hubfn.yaml:3: settings must be one YAML document',
  },
  { name: 'a list', text: '- painter', want: 'settings must be a map' },
];
for (const { name, text = '', only, want } of mistakes) {
  t.test(`refuses ${name}`, (t) => t.rejects(load(t, text, only), { name: 'UsageError', message: want }));
}

t.test('refuses a file that is not there', (t) =>
  t.rejects(loadSetup(DEFINITIONS, { only: ['painter'], config: 'absent.yaml' }), {
    name: 'UsageError',
    message: 'absent.yaml: cannot be read',
  }),
);
