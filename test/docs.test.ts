import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { hubfn, ROOT } from './support/processes.js';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
  ...readdirSync(join(ROOT, 'functions')).map((name) => `functions/${name}/README.md`),
].filter((page) => page.endsWith('.md') && existsSync(join(ROOT, page)));

const FENCED = /^( *)```(\w*)\n([^]*?)^\1```$/gm;
/** In a block's output, this line stands for any number of lines. */
const ELISION = '...';

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const proseOf = (text) => text.replace(FENCED, '');
const linesOf = (text) => text.trimEnd().split('\n');

/** Each `$ hubfn` command in the console blocks, with the output shown under it. */
function examplesIn(text) {
  return [...text.matchAll(FENCED)]
    .filter(([, , language]) => language === 'console')
    .flatMap(([, indent, , body]) => body.replace(new RegExp(`^${indent}`, 'gm'), '').split(/^(?=\$ )/m))
    .filter((example) => example.startsWith('$ hubfn '))
    .map((example) => {
      const [, command, output] = /^\$ ((?:.*\\\n)*.*)\n([^]*)$/.exec(example);
      return { command: command.replace(/\s*\\\n\s*/g, ' '), output };
    });
}

function reasonToSkip(command) {
  if (/[|&;<>$`*'"]/.test(command)) return 'needs a shell';
  const offline =
    /^hubfn (functions|manifests)\b| --(help|version)\b/.test(command) ||
    (/^hubfn replay\b/.test(command) && !/ --to\b/.test(command)) ||
    (/^hubfn (plan|status)\b/.test(command) && / --(state|offline)\b/.test(command));
  return offline ? undefined : 'needs a hub';
}

/** `actual`, with the stretches that `shown` leaves out left out too. Unchanged if the rest does not match. */
function elidedAs(shown, actual) {
  const patternOf = (line) => (line.trim() === ELISION ? '(?:.*\\n)*?' : `${line.replace(/[^\w ]/g, '\\$&')}\\n`);
  return new RegExp(`^${shown.map(patternOf).join('')}$`).test(`${actual.join('\n')}\n`) ? shown : actual;
}

function relativeLinksIn(text) {
  const prose = proseOf(text).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)]
    .map(([, inline, defined]) => inline ?? defined)
    .filter((link) => !/^[a-z]+:/.test(link));
}

/** As GitHub makes them, with a number on a repeated heading. */
function anchorsIn(text) {
  const slugs = [...proseOf(text).matchAll(/^#+ +(.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\([^)]*\)|[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

function resolves(link, page) {
  const [path, anchor] = link.split('#').map(decodeURIComponent);
  const target = path === '' ? page : join(dirname(page), path);
  if (target.startsWith('..') || !existsSync(join(ROOT, target))) return false;
  return anchor === undefined || !target.endsWith('.md') || anchorsIn(read(target)).includes(anchor);
}

for (const page of PAGES) {
  t.test(page, async (t) => {
    const text = read(page);
    const broken = relativeLinksIn(text).filter((link) => !resolves(link, page));
    t.strictSame(broken, [], 'its links resolve');

    const examples = examplesIn(text);
    if (page.startsWith('functions/')) t.ok(examples.length > 0, 'it shows an example');
    for (const { command, output } of examples) {
      await t.test(command, { skip: reasonToSkip(command) }, async (t) => {
        const { stdout, stderr } = await hubfn(command.split(/ +/).slice(1));
        // On a terminal, warnings come before the results.
        const [shown, actual] = [output, stderr + stdout].map(linesOf);
        t.strictSame(elidedAs(shown, actual), shown);
      });
    }
  });
}
