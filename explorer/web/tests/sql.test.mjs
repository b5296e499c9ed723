import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { cellsOf, downloadBy, explorerFor, follow, settled, viewOf } from './support/explorer.mjs';

const counting = (limit) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n ${limit})`;

async function run(page, query) {
  await page.getByRole('textbox', { name: 'Query' }).fill(query);
  await page.keyboard.press('Control+Enter');
}

describe('the SQL screen', () => {
  const explorer = explorerFor((store) => store.simulate('scaling', '--ranks', '4'));

  it('runs a query made with the schema, draws it and saves it', async (t) => {
    const page = await explorer.open(t, '#/sql');
    await page.getByRole('textbox', { name: 'Query' }).fill('SELECT ranks, 2 * ranks AS twice FROM ');
    await page.locator('summary', { hasText: /^trial$/ }).click();
    await page.getByRole('button', { name: 'trial', exact: true }).click();
    await page.keyboard.type(' ORDER BY 1');
    await follow(page.getByRole('button', { name: 'Run', exact: true }));
    assert.equal(viewOf(page).q, 'SELECT ranks, 2 * ranks AS twice FROM trial ORDER BY 1');
    assert.deepEqual(await cellsOf(page, 'Result'), [['1', '2'], ['2', '4'], ['4', '8']]);
    assert.equal((await downloadBy(page.getByRole('button', { name: 'CSV' }))).bytes.toString(), 'ranks,twice\n1,2\n2,4\n4,8\n');
    await follow(page.getByRole('link', { name: 'Chart' }));
    await page.getByRole('img', { name: 'Chart of the result' }).evaluate((image) => image.decode());
  });

  it('runs each of its examples', async (t) => {
    const page = await explorer.open(t, '#/sql');
    const examples = await page.getByRole('region', { name: 'Result' }).getByRole('link').all();
    assert.equal(examples.length, 3);
    for (const example of examples) {
      await follow(example);
      assert.ok((await cellsOf(page, 'Result')).length > 0);
      await page.goBack();
    }
  });

  it('cancels a query that never ends, tells a mistake, and shows each value as it is', async (t) => {
    const page = await explorer.open(t, '#/sql');
    await run(page, `${counting('')} SELECT count(*) FROM n`);
    await page.getByRole('button', { name: 'Cancel' }).click();
    await page.getByText('The query was cancelled').waitFor();
    await run(page, 'SELECT nothing_here FROM trial');
    assert.match(await page.getByRole('alert').innerText(), /no such column: nothing_here/i);
    await run(page, "SELECT 9007199254740993 AS a, 2 AS a, NULL AS constructor, 'x 9007199254740993' AS __proto__");
    await settled(page);
    assert.deepEqual(await cellsOf(page, 'Result'), [['9007199254740993', '2', '-', 'x 9007199254740993']]);
  });

  it('draws only the rows in view of 100,000, and sorts them all', async (t) => {
    const page = await explorer.open(t, '#/sql');
    await run(page, `${counting('LIMIT 100000')} SELECT i, i * 7919 % 100003 AS mixed FROM n`);
    await page.getByRole('grid').press('End');
    await page.getByRole('gridcell', { name: '100000', exact: true }).waitFor();
    assert.ok((await cellsOf(page, 'Result')).length < 60);
    await follow(page.getByRole('button', { name: 'mixed' }));
    assert.deepEqual((await cellsOf(page, 'Result')).slice(0, 2).map((cells) => cells[1]), ['100002', '100001']);
    assert.equal(viewOf(page).sort, '-mixed');
  });
});
