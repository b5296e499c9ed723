import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';

import { cellsOf, corpus, downloadBy, explorerFor, needsCorpus, settled, viewOf } from './support/explorer.mjs';
import { flameColour, flamePoint, importSolver, markupName, namesIn, serveWideTree } from './support/profiles.mjs';

async function search(page, text) {
  await page.getByRole('searchbox').fill(text);
  await page.waitForURL(/search=/);
  await settled(page);
}

describe('the profile', () => {
  const explorer = explorerFor((store) => {
    importSolver(store, 'nightly', 'first');
    importSolver(store, 'nightly', 'second', 4);
    if (corpus) store.import('app', 'traced', `${corpus}/scorep/late-sender-4ranks.tar.gz`);
  });

  it('sorts and searches the regions, whose names stay text', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1');
    assert.deepEqual((await cellsOf(page, 'Regions'))[0].slice(0, 5), ['stencil', '52.0%', '13.0 s', '10.0 s', '16.0 s']);
    assert.ok((await namesIn(page, 'Regions')).includes(markupName));
    assert.match(await page.locator('.command code').textContent(), /^perfvault top @1 .*--limit 0/);

    await page.getByRole('button', { name: 'Incl. mean' }).click();
    await page.reload();
    await settled(page);
    assert.deepEqual((await namesIn(page, 'Regions')).slice(0, 3), ['main', 'solve', 'stencil']);
    await search(page, 'mpi_');
    assert.deepEqual(await namesIn(page, 'Regions'), ['MPI_Wait']);
  });

  it("shows a region's threads, callers, callees and history, and goes back", async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1');
    await page.getByRole('link', { name: 'MPI_Wait' }).click();
    await settled(page);
    assert.deepEqual((await cellsOf(page, 'Threads')).map((row) => row.slice(1)), [['8.00 s', '+60.0%'], ['6.00 s', '+20.0%'], ['4.00 s', '-20.0%'], ['2.00 s', '-60.0%']]);
    assert.deepEqual(await cellsOf(page, 'Callers'), [['solve', '80.0%', '16.0 s'], ['output', '20.0%', '4.00 s']]);

    await page.getByRole('grid', { name: 'Callers' }).getByRole('link', { name: 'solve' }).click();
    await settled(page);
    assert.deepEqual((await cellsOf(page, 'Callees')).map(([name, , seconds]) => [name, seconds]), [['stencil', '52.0 s'], ['MPI_Wait', '16.0 s']]);

    await page.getByRole('link', { name: 'Inclusive', exact: true }).click();
    await settled(page);
    await page.getByRole('application', { name: "The region's history" }).press('End');
    assert.match(await page.getByRole('tooltip').textContent(), /second.*23\.0 s/);
    await page.keyboard.press('Enter');
    assert.deepEqual(viewOf(page), { screen: 'profile', trials: '@2', event: 'solve', cost: 'inclusive' });

    for (let step = 0; step < 3; ++step) await page.goBack();
    await settled(page);
    assert.equal(await page.locator('.region h2').first().textContent(), 'MPI_Wait');
  });

  it('opens the trees by keyboard, and keeps them open in the address', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1&view=tree');
    assert.deepEqual(await namesIn(page, 'Top-down tree'), ['main', 'solve', 'stencil', 'MPI_Wait', 'output', markupName]);
    await page.getByRole('treegrid').focus();
    for (const key of ['ArrowDown', 'ArrowLeft', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'Enter']) {
      await page.keyboard.press(key);
      await settled(page);
    }
    await page.reload();
    await settled(page);
    assert.deepEqual(await namesIn(page, 'Top-down tree'), ['main', 'solve', 'output', 'MPI_Wait', markupName]);
    assert.deepEqual((await cellsOf(page, 'Threads')).map((row) => row[1]), Array(4).fill('1.00 s'));

    await page.getByRole('link', { name: 'Bottom-up' }).click();
    await settled(page);
    await page.getByRole('row', { selected: true }).getByRole('button', { name: 'Open' }).click();
    await settled(page);
    const rows = (await cellsOf(page, 'Bottom-up tree')).slice(0, 4).map((row) => row.slice(0, 2));
    assert.deepEqual(rows, [['stencil', '52.0%'], ['MPI_Wait', '20.0%'], ['solve', '16.0%'], ['output', '4.0%']]);
  });

  it('zooms and searches the flame graph', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1&view=flame');
    const pointedAt = async (fraction, level) => {
      await page.mouse.move(...(await flamePoint(page, fraction, level)));
      await settled(page);
      return page.getByRole('tooltip').textContent();
    };
    // Under solve, stencil ends at 52% of the run and the wait at 68%.
    assert.match(await pointedAt(0.51, 3), /^stencil.*52\.0 s, 52\.0%/);
    assert.match(await pointedAt(0.53, 3), /^MPI_Wait.*16\.0 s/);
    await page.mouse.click(...(await flamePoint(page, 0.8, 2)));
    await settled(page);
    assert.equal(viewOf(page).event, 'output');
    assert.match(await pointedAt(0.3, 3), /^MPI_Wait.*4\.00 s/);

    await page.goBack();
    await settled(page);
    const before = [await flameColour(page, 0.4, 3), await flameColour(page, 0.6, 3)];
    await search(page, 'stencil');
    assert.deepEqual(await flameColour(page, 0.4, 3), before[0]);
    assert.notDeepEqual(await flameColour(page, 0.6, 3), before[1]);
    await page.getByRole('application', { name: 'Flame graph' }).focus();
    for (const key of ['ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowRight', 'Enter']) {
      await page.keyboard.press(key);
      await settled(page);
    }
    assert.equal(viewOf(page).event, markupName);
  });

  it('gives the mean of repeats, and the threads of the newest', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=app/nightly&event=stencil');
    assert.equal((await cellsOf(page, 'Regions'))[0][2], '15.0 s');
    assert.equal((await cellsOf(page, 'Threads'))[0][1], '20.0 s');
  });

  it('saves the HTML report that the command writes', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1&within=solve');
    const { name, bytes } = await downloadBy(page.getByRole('button', { name: 'HTML' }));
    const path = `${explorer.store.folder}/${name}`;
    explorer.store.run('report', '@1', '--within', 'solve', '-o', path);
    // Cairo numbers the parts of a figure by how many the process has drawn.
    const withoutFigures = (file) => String(file).replace(/base64,[^"]*/g, '');
    assert.ok(withoutFigures(bytes) === withoutFigures(readFileSync(path)));
  });

  it('draws few of 100,000 rows, and reaches the last', async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@1');
    await serveWideTree(page, 100, 1000);
    await page.goto(`${page.url()}&view=tree&expand=all`);
    const tree = page.getByRole('treegrid');
    assert.equal(await tree.getAttribute('aria-rowcount'), String(1 + 1 + 100 + 100_000));
    assert.deepEqual((await namesIn(page, 'Top-down tree')).slice(0, 3), ['main', 'part0', 'f0']);
    await tree.press('End');
    await page.locator('tr[aria-rowindex="100102"]').waitFor();
    assert.ok((await tree.getByRole('row').count()) < 100);
    await search(page, 'f12345');
    assert.deepEqual(await namesIn(page, 'Top-down tree'), ['main', 'part12', 'f12345']);
  });

  it('leads from a thread to its timeline', needsCorpus, async (t) => {
    const page = await explorer.open(t, '#/profile?trials=@3&event=MPI_Recv');
    const [most] = explorer.store.rows('threads', '@3', 'MPI_Recv', '--sorted');
    await page.getByRole('grid', { name: 'Threads' }).getByRole('link').first().click();
    const { screen, trials, rank, event } = viewOf(page);
    assert.deepEqual([screen, trials, rank, event], ['timeline', '@3', String(most.rank), 'MPI_Recv']);
  });
});
