import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { describe, it } from 'node:test';

import { cellsOf, explorerFor, follow, settled, viewOf } from './support/explorer.mjs';
import { addNights, fault } from './support/nights.mjs';
import { build } from './support/store.mjs';

describe('the archive and the history', () => {
  const explorer = explorerFor((store) => {
    addNights(store);
    store.simulate('scaling', '--ranks', '4');
  });

  it('leads from a bump to the function, the rank and the moment in four clicks, and Back retraces them', async (t) => {
    const page = await explorer.open(t, '#/history?trials=heat/nightly');
    await follow(page.getByRole('link', { name: /^\+20\.\d% solve$/ }));
    assert.deepEqual(viewOf(page), { screen: 'compare', a: '@1,@2,@3,@4,@5,@6', b: '@7,@8,@9,@10,@11,@12' });

    await follow(page.getByRole('grid', { name: 'Differences by region' }).getByRole('link', { name: fault.region }));
    assert.equal(viewOf(page).screen, 'profile');

    await follow(page.getByRole('grid', { name: 'Threads' }).getByRole('link').first());
    assert.equal(viewOf(page).screen, 'timeline');

    await follow(page.getByRole('button', { name: 'Longest stretch' }));
    const stack = await page.getByRole('region', { name: 'Call stack' }).innerText();
    assert.match(stack, new RegExp(`rank ${fault.rank}\\b`));
    assert.match(stack, new RegExp(`${fault.region}\\s+${fault.seconds}\\d s`));
    const at = Number(viewOf(page).at);
    assert.ok(at > fault.startSeconds && at < fault.startSeconds + fault.seconds, `the moment is ${at}`);

    for (const screen of ['timeline', 'profile', 'compare', 'history']) {
      await page.goBack();
      assert.equal(viewOf(page).screen, screen);
    }
  });

  it('opens a run from its point, by mouse and by keyboard, and lists what changed', async (t) => {
    const page = await explorer.open(t, '#/history?trials=heat/nightly');
    const [change, ...others] = await cellsOf(page, 'Changes');
    assert.deepEqual([change[0], change.at(-1), others], ['night-07', 'compiler: gcc-12 -> gcc-13', []]);

    const plot = page.getByRole('application');
    await plot.focus();
    for (const key of ['End', 'ArrowLeft']) await plot.press(key);
    assert.match(await page.getByRole('tooltip').innerText(), /night-11.*Level\s+12\.0 s/s);
    await plot.press('Enter');
    assert.deepEqual(viewOf(page), { screen: 'run', trials: '@11' });

    await page.goBack();
    await page.locator('.u-over').click({ position: { x: 20, y: 100 } });
    assert.deepEqual(viewOf(page), { screen: 'run', trials: '@1' });
  });

  it('keeps its options in the address, and shows a command that gives the same runs', async (t) => {
    const page = await explorer.open(t, '#/history?trials=heat/nightly&since=2025-03-10');
    await page.getByLabel('Region').fill('write');
    await page.keyboard.press('Enter');
    await page.reload();
    await settled(page);
    assert.deepEqual((await cellsOf(page, 'Runs')).map((cells) => [cells[1], cells[3]]), [['night-12', '3.00 s'], ['night-11', '3.00 s'], ['night-10', '3.01 s']]);

    await page.getByRole('button', { name: 'Copy the command' }).first().click();
    const command = await page.evaluate(() => navigator.clipboard.readText());
    const rows = JSON.parse(execFileSync('/bin/sh', ['-c', `${command} --format json`], { env: { PATH: build }, stdio: 'pipe' }));
    assert.deepEqual(rows.map(({ trial, value }) => [trial, value.toFixed(2)]), [['night-10', '3.01'], ['night-11', '3.00'], ['night-12', '3.00']]);
  });

  it('lists experiments with their latest change, and filters them by name, tag and date', async (t) => {
    const page = await explorer.open(t, '#/archive');
    const listed = async () => (await cellsOf(page, 'Experiments')).map((cells) => cells.slice(0, 3).join(' ')).sort();
    assert.deepEqual(await listed(), ['heat nightly 12', 'ocean scaling 3']);
    const row = page.getByRole('row', { name: /nightly/ });
    assert.match(await row.innerText(), /\+20\.\d%\s+2025-03-07 solve/);
    assert.equal(await row.getByRole('img', { name: /over 12 runs: 10\.0 s to 12\.0 s/ }).count(), 1);

    await page.keyboard.press('/');
    await page.keyboard.type('OCEAN');
    await page.waitForURL(/search=OCEAN/);
    await settled(page);
    assert.deepEqual(await listed(), ['ocean scaling 3']);

    await page.getByLabel('Tag', { exact: true }).selectOption('compiler=gcc-13');
    await page.getByText('No runs match').waitFor();
    await page.getByRole('searchbox').fill('');
    await page.waitForURL((address) => !address.hash.includes('search'));
    await page.getByLabel('Until').fill('2025-03-09');
    await settled(page);
    assert.deepEqual(await listed(), ['heat nightly 3']);
    await follow(page.getByRole('link', { name: 'nightly' }));
    assert.deepEqual(viewOf(page), { screen: 'history', trials: 'heat/nightly', tag: 'compiler=gcc-13', until: '2025-03-09' });
  });

  it('compares the runs that are chosen', async (t) => {
    const page = await explorer.open(t, '#/archive?view=runs&trials=heat');
    await page.getByLabel('night-01 on side A').check();
    await page.getByLabel('night-12 on side A').check();
    await page.getByRole('grid').focus();
    for (const key of ['Home', 'b', 'ArrowDown', 'b']) await page.keyboard.press(key);
    await follow(page.getByRole('link', { name: 'Compare B with A' }));
    assert.deepEqual(viewOf(page), { screen: 'compare', a: '@1', b: '@12,@11' });
  });
});
