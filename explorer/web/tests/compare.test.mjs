import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { cellsOf, explorerFor, settled, viewOf } from './support/explorer.mjs';
import { flameColour, flamePoint, importSolver, namesIn } from './support/profiles.mjs';

describe('the comparison', () => {
  // Each side's variance is 2, so the interval is the difference ± 4.303 √2, or 6.08 s.
  const explorer = explorerFor((store) => {
    for (const more of [0, 2]) importSolver(store, 'before', `before${more}`, more, '--tag', 'compiler=gcc-12', '--tag', `size=${more}`);
    for (const more of [10, 12]) importSolver(store, 'after', `after${more}`, more, '--tag', 'compiler=gcc-13', '--tag', `size=${more - 10}`);
  });
  const tonesIn = (page) => page.locator('[aria-label="Differences by region"] [data-tone]').evaluateAll((bars) => bars.map((bar) => bar.dataset.tone));

  it('takes two selections, and gives differences with intervals and the tags that differ', async (t) => {
    const page = await explorer.open(t, '#/compare');
    for (const [label, selection] of [['A, the baseline', 'app/before'], ['B', 'app/after']]) {
      await page.getByRole('textbox', { name: label, exact: true }).fill(selection);
      await page.keyboard.press('Enter');
    }
    await settled(page);
    assert.match(await page.locator('.conclusion').textContent(), /38\.5% worse in B/);
    assert.deepEqual((await cellsOf(page, 'Differences by region'))[0].slice(0, 6), ['stencil', '14.0 s', '24.0 s', '10.0 s', '3.92 s', '16.1 s']);
    assert.deepEqual((await tonesIn(page)).slice(0, 2), ['worse', 'noise']);
    assert.deepEqual(await cellsOf(page, 'Tags and metadata'), [['tag', 'compiler', 'gcc-12', 'gcc-13']]);

    await page.getByRole('button', { name: 'Swap' }).click();
    await settled(page);
    assert.equal((await tonesIn(page))[0], 'better');
    await page.goBack();
    await settled(page);
    await page.getByRole('link', { name: 'stencil' }).click();
    assert.deepEqual(viewOf(page), { screen: 'profile', trials: '@4', event: 'stencil' });
  });

  it('does not colour what may be noise', async (t) => {
    const page = await explorer.open(t, '#/compare?a=@1,@3&b=@2,@4');
    assert.equal((await cellsOf(page, 'Differences by region'))[0][3], '2.00 s');
    assert.equal((await tonesIn(page))[0], 'noise');
  });

  it('colours the context that got slower, and opens the tree down to it', async (t) => {
    const page = await explorer.open(t, '#/compare?a=app/before&b=app/after&view=flame');
    const redness = async (fraction, level) => flameColour(page, fraction, level).then(([red, , blue]) => red - blue);
    assert.ok((await redness(0.6, 3)) > 150);
    assert.ok(Math.abs(await redness(0.6, 2)) < 20);
    await page.locator('.flame canvas').scrollIntoViewIfNeeded();
    await page.mouse.move(...(await flamePoint(page, 0.6, 3)));
    assert.match(await page.getByRole('tooltip').textContent(), /^stencil.*\+10\.0 s \(95% from 3\.92 s to 16\.1 s\)/);

    // In A, stencil ends at 14 of 26 s.
    await page.getByRole('link', { name: 'Widths of A' }).click();
    await settled(page);
    assert.ok(Math.abs(await redness(0.6, 3)) < 20);
    await page.getByRole('link', { name: 'Tree', exact: true }).click();
    await settled(page);
    assert.deepEqual((await namesIn(page, 'Differences by calling context')).slice(0, 3), ['main', 'solve', 'stencil']);
  });

  it('sets like against like', async (t) => {
    const page = await explorer.open(t, '#/compare?a=app/before&b=app/after&pair_by=size');
    assert.deepEqual((await cellsOf(page, 'Totals')).map((row) => row.slice(0, 4)), [['size=0', '25.0 s', '35.0 s', '10.0 s'], ['size=2', '27.0 s', '37.0 s', '10.0 s']]);
    assert.deepEqual((await cellsOf(page, 'Differences by region'))[0].slice(0, 4), ['size=0', 'stencil', '13.0 s', '23.0 s']);
  });

  it('says why a selection has no runs', async (t) => {
    const page = await explorer.open(t, '#/compare?a=app/before&b=app/later');
    assert.match(await page.getByRole('alert').textContent(), /app\/later/);
  });
});
