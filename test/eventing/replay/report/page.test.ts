/* global document, getComputedStyle */
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import t from 'tap';
import { excerptOf } from '../../../../eventing/replay/report/focus.js';
import { FleetHistory } from '../../../../eventing/replay/report/fleet.js';
import { Page } from '../../../../eventing/replay/report/page/page.js';
import { CLUSTERS } from '../../../../functions/_ocm/models/fleet.js';
import { redact } from '../../../../infra/cli/redact.js';
import { AT_NOON, linesOf } from '../../../infra/cli/support.js';
import { cluster, NOW } from '../../../support/fixtures.js';
import { hubfn, scratchFile } from '../../../support/processes.js';
import { needs, program } from '../../../support/tools.js';

t.test('the replay page, in a browser', needs('chromium'), async (t) => {
  const browser = await chromium.launch({ executablePath: program('chromium') });
  t.teardown(() => browser.close());

  async function open(t, file) {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const [requests, complaints] = [[], []];
    page.on('request', (request) => requests.push(request.url()));
    page.on('console', (message) => complaints.push(message.text()));
    page.on('pageerror', (error) => complaints.push(error.message));
    await page.goto(pathToFileURL(file).href);
    const close = async () => {
      t.strictSame(requests, [page.url()], 'it fetches nothing');
      t.strictSame(complaints, []);
      await page.close();
    };
    return { page, close, text: (selector) => page.locator(selector).allTextContents() };
  }

  async function replayed(t, args) {
    const file = scratchFile(t, 'page.html', '');
    const { stdout } = await hubfn(['replay', '--html', file, ...args]);
    t.match(stdout, /^Wrote .*page\.html/);
    return { ...(await open(t, file)), html: readFileSync(file, 'utf8') };
  }

  await t.test('finds one story by keyboard alone, in light and dark', async (t) => {
    const { page, text, close } = await replayed(t, ['--only', 'cluster-lease', 'examples/incident/night.jsonl']);
    t.strictSame(await text('#legend li'), ['available 3', 'unknown 0']);

    await page.keyboard.type('/north');
    t.strictSame(await text('h2'), ['1 cluster by state', '2 events for “north”']);
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await page.waitForSelector('details[open] pre');
    t.match(await text('details[open] h3'), [/^cluster-lease: its lease was last renewed/, /its agent is silent/]);
    t.match((await text('.added')).join(''), /\+ +status: Unknown/);
    t.notMatch((await text('.removed')).join(''), 'type:', 'an item that only gives context is not shown as removed');
    t.notMatch((await text('#events')).join(), /east|west/);
    await page.keyboard.press('j');
    t.match(await text(':focus'), [/^02:07:\d\dManagedCluster north updated/]);

    await page.keyboard.press('Escape');
    await page.keyboard.press('Tab');
    await page.keyboard.press('ArrowRight');
    t.strictSame(await text('#from-text'), ['02:05:15']);
    t.strictSame(await text('#legend li'), ['available 2 → 3 at the end', 'unknown 1 → 0 at the end']);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    t.equal(await background(), 'rgb(246, 248, 250)');
    await page.emulateMedia({ colorScheme: 'dark' });
    t.equal(await background(), 'rgb(13, 17, 23)');
    await close();
  });

  await t.test("holds no secret, and shows users' text as text", async (t) => {
    const note = '</script><!-- <b id="bold">$& & "quoted"</b>';
    const secret = (token) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: 'east', name: 'pull' },
      stringData: { token },
    });
    const edited = cluster('east');
    edited.metadata.annotations = { note, proxy: 'http://me:swordfish@proxy.example.com' };
    const file = linesOf(t, cluster('east'), edited, secret('hunter2'), secret('hunter3'));
    const { page, text, close, html } = await replayed(t, [...AT_NOON, file]);

    for (const row of await page.locator('summary').all()) await row.click();
    await page.waitForSelector('details:last-child pre');
    const shown = (await text('#events')).join();
    t.ok(shown.includes(note));
    t.equal(await page.locator('#bold').count(), 0);
    t.match(shown, 'token: REDACTED (changed)');
    t.notMatch(html, /hunter|swordfish/);
    await close();
  });

  /** A page on which each of `count` clusters begins to detach, a second after the last. */
  function pageOfFleet(count, options) {
    const [page, history] = [new Page(CLUSTERS, redact, options), new FleetHistory(CLUSTERS)];
    for (let i = 0; i < count; i++) {
      const before = cluster(`c${i}`);
      const after = { ...before, metadata: { ...before.metadata, deletionTimestamp: NOW.toISOString() } };
      const step = { time: new Date(+NOW + i * 1000), title: `c${i} updated`, change: { before, after }, runs: [] };
      for (const teller of [page, history]) teller.step(step);
    }
    return page.render(excerptOf(history, {}));
  }

  await t.test('makes only the rows that are asked for, of 1,000 clusters', async (t) => {
    const html = pageOfFleet(1000);
    t.equal(html.split('deletionTimestamp').length - 1, 1, 'clusters share their texts');
    const { page, text, close } = await open(t, scratchFile(t, 'page.html', html));
    t.strictSame(await text('h2'), ['1,000 clusters by state', '1,000 events']);
    t.equal(await page.locator('summary').count(), 100);
    await page.click('.more');
    t.match(await text(':focus'), [/c100 updated/]);
    t.equal(await page.locator('summary').count(), 200);

    await page.fill('#search', 'c99');
    t.equal(await page.locator('summary').count(), 1, 'a whole name is not also a part of c990');
    await page.fill('#search', '99');
    t.equal(await page.locator('summary').count(), 19);
    await close();
  });

  await t.test('says from when it had no room for diffs', async (t) => {
    const { page, text, close } = await open(t, scratchFile(t, 'page.html', pageOfFleet(2, { mostText: 0 })));
    for (const row of await page.locator('summary').all()) await row.click();
    await page.waitForSelector('details:last-child h3');
    t.equal(await page.locator('pre').count(), 1);
    t.match(await text('#abridged'), [/events after 12:00:00 have no diffs/]);
    await close();
  });
});
