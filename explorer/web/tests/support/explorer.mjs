// Starts the server and Chromium for a suite of tests.
//
//   describe('the history', () => {
//     const explorer = explorerFor((store) => store.simulate('nightly'));
//     it('draws', async (t) => {
//       const page = await explorer.open(t, '#/history?trials=ocean/nightly');
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before } from 'node:test';

import { chromium } from 'playwright-core';

import { build, Store } from './store.mjs';

export { corpus, needsCorpus } from './store.mjs';

export function launchBrowser() {
  const executablePath = process.env.PERFVAULT_CHROMIUM ?? '/usr/bin/chromium';
  const args = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
  return chromium.launch({ executablePath, args });
}

/** `address` is the line that the server prints. */
export async function startServer(storePath, ...options) {
  const server = spawn(join(build, 'perfvault'), ['serve', '--db', storePath, ...options], { stdio: ['ignore', 'pipe', 'pipe'] });
  let complaints = '';
  server.stderr.on('data', (text) => (complaints += text));
  const ended = once(server, 'close');
  process.on('exit', () => server.kill());
  const [address] = await Promise.race([once(createInterface(server.stdout), 'line'), ended]);
  assert.equal(typeof address, 'string', `perfvault serve did not start: ${complaints}`);
  const { origin, port, hash } = new URL(address);
  const stop = async () => {
    server.kill();
    await ended;
  };
  return { address, origin, port, token: hash.replace('#token=', ''), pid: server.pid, stop };
}

/** Waits until nothing on the page is loading. */
export async function settled(page) {
  // Twice, since one answer may start the next request.
  for (let round = 0; round < 2; ++round) {
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 20))));
    await page.waitForFunction(() => document.querySelector('main') && !document.querySelector('[aria-busy="true"]'));
  }
}

/** A page of 1,280 by 800 pixels. Its test fails on a script error, a console error or a request beyond `origin`. */
export async function watchedPage(t, browser, origin, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, permissions: ['clipboard-read', 'clipboard-write'], ...options });
  context.setDefaultTimeout(60_000);
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().stack));
  context.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  context.on('console', (message) => {
    // Chromium logs each refusal of the API, which the page shows as a state.
    const isRefusal = message.text().startsWith('Failed to load resource') && /\/(api|page)\//.test(message.location().url);
    if (message.type() === 'error' && !isRefusal) faults.push(message.text());
  });
  context.on('request', (request) => {
    const address = request.url().replace(/^blob:/, '');
    if (!address.startsWith(`${origin}/`) && !address.startsWith('data:')) faults.push(`a request to ${address}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** Call it inside `describe`. `fill` gets the empty store. */
export function explorerFor(fill) {
  const explorer = {
    /** A page with the token, at a view such as '#/run?trials=@1', once it has loaded. */
    async open(t, view, options) {
      const { origin, token } = explorer.server;
      const page = await watchedPage(t, explorer.browser, origin, options);
      await page.addInitScript((value) => location.protocol === 'http:' && sessionStorage.setItem('perfvault.token', value), token);
      await page.goto(`${origin}/${view}`);
      await settled(page);
      return page;
    },
  };
  before(async () => {
    explorer.store = new Store();
    await fill(explorer.store);
    explorer.server = await startServer(explorer.store.path);
    explorer.browser = await launchBrowser();
  });
  after(() => Promise.all([explorer.browser?.close(), explorer.server?.stop()]));
  return explorer;
}

/** The screen and the parameters of the page's address. */
export function viewOf(page) {
  const { pathname, searchParams } = new URL(new URL(page.url()).hash.slice(1), page.url());
  return { screen: pathname.slice(1), ...Object.fromEntries(searchParams) };
}

/** The texts of a table's cells, row by row, as far as they are drawn. */
export function cellsOf(page, label) {
  return page.locator(`table[aria-label="${label}"] tbody tr:not([aria-hidden])`).evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** Clicks, and waits for what that loads. */
export async function follow(locator) {
  await locator.click();
  await settled(locator.page());
}

/** The name and the bytes of the file that a click saves. */
export async function downloadBy(locator) {
  const [download] = await Promise.all([locator.page().waitForEvent('download'), locator.click()]);
  return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
}
