import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';

import { cellsOf, corpus, downloadBy, explorerFor, follow, needsCorpus, settled, viewOf } from './support/explorer.mjs';

const hasChart = (page) => page.locator('.chart img').evaluate((image) => image.decode().then(() => image.naturalHeight > 100));

describe('a study, a run and any analysis', () => {
  const explorer = explorerFor((store) => {
    // The times follow 10 + 640 / ranks, and 20 + (tile - 32)^2 / 64.
    const study = [1, 2, 4, 8, 16, 32].flatMap((ranks) => Array.from({ length: ranks }, (_, rank) => [`r${ranks},${rank},setup,10`, `r${ranks},${rank},solve,${640 / ranks}`]).flat());
    store.import('heat', 'strong', store.write('strong.csv', `run,rank,region,time\n${study.join('\n')}\n`), '--time-unit', 's');
    store.import('heat', 'tiles', store.write('tiles.csv', `tile,time\n${[8, 16, 32, 64, 96].map((tile) => `${tile},${20 + (tile - 32) ** 2 / 64}`).join('\n')}\n`), '--time-unit', 's');
    if (corpus) store.import('late', 'trace', join(corpus, 'scorep/late-sender-4ranks.tar.gz'));
  });

  it("shows a study's scaling, POP's table, loss and models, each with its figure", async (t) => {
    const page = await explorer.open(t, '#/study?trials=heat/strong');
    const last = (await cellsOf(page, 'Scaling')).at(-1);
    for (const cell of ['30.0 s', '21.67', '67.7%']) assert.ok(last.includes(cell), `${cell} in ${last}`);
    const expected = { 'POP efficiencies': /Load balance\s+100\.0%/, 'Loss by region': /setup.*32\.3%/, 'Scaling models': /solve\s+640 \/ p/ };
    for (const [part, text] of Object.entries(expected)) {
      await follow(page.getByRole('link', { name: part }));
      assert.match(await page.getByRole('region', { name: part }).innerText(), text);
      assert.ok(await hasChart(page));
    }
  });

  it('offers the key that was varied, and sweeps over it', async (t) => {
    const page = await explorer.open(t, '#/study?trials=heat/tiles&view=sweep');
    await follow(page.getByRole('link', { name: 'tile', exact: true }));
    assert.match(await page.locator('.conclusion').innerText(), /tile=32/);
    const { bytes } = await downloadBy(page.getByRole('button', { name: 'CSV' }));
    assert.equal(bytes.toString(), explorer.store.run('sweep', 'heat/tiles', '--over', 'tile', '--format', 'csv'));
    await follow(page.getByRole('link', { name: 'Open in SQL' }));
    assert.equal((await cellsOf(page, 'Result')).length, 5);
  });

  it("links a study's finding to the loss by region", async (t) => {
    const page = await explorer.open(t, '#/findings?trials=heat/strong');
    await follow(page.getByRole('listitem').filter({ hasText: 'Scaling loss' }).getByRole('link', { name: 'See the evidence' }));
    assert.deepEqual(viewOf(page), { screen: 'study', trials: 'heat/strong', by: 'event', view: 'loss' });
    assert.match((await cellsOf(page, 'Loss by region'))[0].join(), /setup/);
  });

  it('says why an analysis is not available, and when an address names nothing', async (t) => {
    const page = await explorer.open(t, '#/analysis/waits?trials=@1');
    assert.match(await page.getByRole('region', { name: 'Waits' }).innerText(), /Not available.*trace/s);
    for (const [view, text] of [['run?trials=@999', /Not found/], ['nothing', /names no screen/], ['history', /names no runs/], ['analysis/nothing?trials=@1', /no analysis/]]) {
      await page.evaluate((hash) => (location.hash = hash), `#/${view}`);
      await settled(page);
      assert.match(await page.locator('main').innerText(), text);
    }
  });

  it("shows a real run's verdict, the evidence for each finding, its PDF and every listed analysis", needsCorpus, async (t) => {
    const [{ trial_id: id }] = explorer.store.rows('list', 'late/trace');
    const findings = explorer.store.rows('diagnose', `@${id}`);
    assert.ok(findings.length > 0);
    const page = await explorer.open(t, `#/run?trials=@${id}`);
    assert.deepEqual(await page.locator('.finding p').allInnerTexts(), findings.map(({ message }) => message));
    for (const index of findings.keys()) {
      await follow(page.getByRole('link', { name: 'See the evidence' }).nth(index));
      assert.ok((await page.locator('tbody tr, canvas').count()) > 0);
      await page.goBack();
      await settled(page);
    }
    const { name, bytes } = await downloadBy(page.getByRole('button', { name: 'PDF report' }));
    assert.deepEqual([name, bytes.toString('latin1', 0, 5)], ['report.pdf', '%PDF-']);

    await follow(page.getByRole('link', { name: 'More analyses' }));
    const links = await page.getByRole('navigation', { name: 'Analyses' }).getByRole('link').all();
    assert.ok(links.length >= 8);
    for (const link of links) {
      await follow(link);
      assert.deepEqual(await page.getByRole('alert').allInnerTexts(), [], page.url());
    }
  });
});
