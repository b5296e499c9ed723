import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { explorerFor, follow, settled, startServer, viewOf, watchedPage } from './support/explorer.mjs';
import { Store } from './support/store.mjs';

const markup = '<img src=x onerror=alert(1)>"\'&amp;';
const region = `<script>alert(2)</script>${markup}`;

describe('the frame', () => {
  const explorer = explorerFor((store) => {
    for (let night = 1; night <= 8; ++night) {
      const traceEvents = [0, 1].map((pid) => ({ ph: 'X', name: region, pid, tid: 1, ts: 0, dur: (pid + 1) * (night > 4 ? 2e6 : 1e6) + night * 100 }));
      const file = store.write(`${night}.json`, JSON.stringify({ traceEvents }));
      store.import(`a${markup}`, `e#?%${markup}`, file, '--name', `${markup}\u202e${night}`, '--tag', `<b>=${markup}${night > 4}`, '--date', `2025-03-0${night}`);
    }
  });

  it('keeps names as text on every screen, and each screen within 1,280 pixels', async (t) => {
    const page = await explorer.open(t, '#/archive');
    const check = async (text) => {
      await settled(page);
      assert.ok((await page.locator('main').textContent()).includes(text), `${text} at ${page.url()}`);
      assert.equal(await page.locator('main :is(script, b, img:not([src^="data:"]))').count(), 0);
      assert.deepEqual(await page.getByRole('alert').allInnerTexts(), [], page.url());
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `too wide at ${page.url()}`);
      assert.match(await page.locator('.command').first().innerText(), /^perfvault /);
    };
    await check(`e#?%${markup}`);
    await page.getByRole('link', { name: /^e#/ }).click();
    await check(region);
    await page.getByRole('link', { name: 'Findings' }).click();
    await check(markup);
    const shown = { 'archive?view=runs': `${markup}\\u202e8`, 'run?trials=@8': `<b>=${markup}`, 'profile?trials=@8': region, 'timeline?trials=@8': markup, 'compare?a=@1&b=@8': region };
    Object.assign(shown, { 'analysis/imbalance?trials=@8&by=event': region, 'sql?q=SELECT+name+AS+"<b>"+FROM+event': region });
    for (const [view, text] of Object.entries(shown)) {
      await page.evaluate((hash) => (location.hash = hash), `#/${view}`);
      await check(text);
    }
  });

  it('takes the token out of the printed address, and shares it with a new tab', async (t) => {
    const { origin, address } = explorer.server;
    const page = await watchedPage(t, explorer.browser, origin);
    await page.goto(address);
    await page.getByRole('grid', { name: 'Experiments' }).waitFor();
    assert.equal(page.url(), `${origin}/#/archive`);
    assert.deepEqual(await page.context().cookies(), []);
    const tab = await page.context().newPage();
    await tab.goto(`${origin}/#/run?trials=@1`);
    await tab.getByRole('region', { name: 'Verdict' }).waitFor();
  });

  it("asks for the token at a colleague's link, and then opens that view", async (t) => {
    const { origin, address } = explorer.server;
    const page = await watchedPage(t, explorer.browser, origin);
    await page.goto(`${origin}/#/run?trials=@2`);
    const give = async (text) => {
      await page.getByLabel('Address or token').fill(text);
      await page.keyboard.press('Enter');
    };
    await give('mistyped');
    await page.getByText('did not accept the token').waitFor();
    await give(address);
    await page.getByRole('region', { name: 'Verdict' }).waitFor();
    assert.deepEqual(viewOf(page), { screen: 'run', trials: '@2' });
  });

  it('says when the connection is lost, and recovers by itself', async (t) => {
    const page = await explorer.open(t, '#/archive');
    await page.context().setOffline(true);
    await follow(page.getByRole('link', { name: 'Runs', exact: true }));
    await page.getByText('The connection is lost').waitFor();
    await page.context().setOffline(false);
    await page.getByRole('grid', { name: 'Runs' }).waitFor();
    assert.equal(await page.getByRole('alert').count(), 0);
  });

  it("follows the system's theme until another is chosen", async (t) => {
    const page = await explorer.open(t, '#/archive', { colorScheme: 'dark' });
    const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]) < 128);
    assert.ok(await isDark());
    await page.getByRole('button', { name: 'Use the light theme' }).press('Enter');
    await page.reload();
    assert.ok(!(await isDark()));
  });

  it('tells how to fill an empty store', async (t) => {
    const store = new Store();
    store.simulate('scaling', '--ranks', '2');
    store.run('remove', 'ocean', '--yes');
    const server = await startServer(store.path);
    const page = await watchedPage(t, explorer.browser, server.origin);
    t.after(server.stop);
    await page.goto(server.address);
    await page.getByText('The store is empty').waitFor();
  });
});
