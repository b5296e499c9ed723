import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';

import { cellsOf, launchBrowser, settled, watchedPage } from './support/explorer.mjs';
import { flamePoint, importSolver, markupName, namesIn } from './support/profiles.mjs';
import { Store } from './support/store.mjs';

describe('the HTML report', () => {
  const store = new Store();
  const path = join(store.folder, 'report.html');
  let browser;
  before(async () => {
    importSolver(store, 'small', 'first', 0, '--tag', `note=${markupName}`);
    importSolver(store, 'large', 'second', 10);
    store.run('report', 'app', '-o', path);
    browser = await launchBrowser();
  });
  after(() => browser?.close());

  async function open(t, options) {
    const page = await watchedPage(t, browser, pathToFileURL(store.folder).href, { offline: true, ...options });
    await page.goto(pathToFileURL(path).href);
    return page;
  }

  it('has the findings, the figures and the names as text, even without scripts', async (t) => {
    const page = await open(t, { javaScriptEnabled: false });
    const text = await page.getByRole('article').textContent();
    const findings = store.rows('diagnose', 'app');
    assert.ok(findings.length > 0);
    assert.equal(await page.locator('.stake-and-finding').count(), findings.length);
    for (const { message } of findings) assert.ok(text.includes(message), message);
    assert.ok(text.includes(markupName));
    assert.ok((await page.getByRole('cell', { name: markupName, exact: true }).count()) > 0);
    assert.ok((await page.getByRole('img').count()) > 2);
  });

  it('has no profile without its sections, and no paper', async (t) => {
    const short = join(store.folder, 'short.HTML');
    store.run('report', '@1', '--sections', 'summary', '-o', short);
    const page = await open(t);
    await page.goto(pathToFileURL(short).href);
    assert.deepEqual(await page.getByRole('navigation', { name: 'Parts' }).getByRole('link').allTextContents(), ['Report']);
    assert.throws(() => store.run('report', '@1', '--paper', 'letter', '-o', short), { status: 2, stderr: /--paper is for a PDF/ });
  });

  it('explores the profile of each run', async (t) => {
    const page = await open(t);
    assert.ok(await page.evaluate(() => [...document.images].every((image) => image.naturalWidth > 0)));
    await page.getByRole('link', { name: 'Profile', exact: true }).click();
    await page.getByRole('combobox', { name: 'Run' }).selectOption('@1');
    await settled(page);
    assert.equal(await page.getByRole('article').count(), 0);
    assert.deepEqual((await cellsOf(page, 'Regions'))[0].slice(0, 3), ['stencil', '52.0%', '13.0 s']);

    await page.getByRole('link', { name: 'Flame graph' }).click();
    await settled(page);
    await page.mouse.click(...(await flamePoint(page, 0.6, 3)));
    await settled(page);
    assert.deepEqual(await namesIn(page, 'Callers'), ['solve', 'output']);
    assert.deepEqual((await cellsOf(page, 'Threads')).map((row) => row[1]), ['8.00 s', '6.00 s', '4.00 s', '2.00 s']);

    await page.getByRole('link', { name: 'Bottom-up' }).click();
    await page.getByRole('combobox', { name: 'Run' }).selectOption('@2');
    await settled(page);
    assert.deepEqual((await cellsOf(page, 'Bottom-up tree'))[0].slice(0, 3), ['stencil', '65.7%', '92.0 s']);
    assert.ok((await namesIn(page, 'Bottom-up tree')).includes(markupName));
  });
});
