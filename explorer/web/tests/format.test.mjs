import assert from 'node:assert/strict';
import { it } from 'node:test';

import { importSource } from './support/source.mjs';
import { Store } from './support/store.mjs';

const { formatQuantity, formatFixed, formatChange, tickLabels, visible } = await importSource('core/format.ts');
const { parseExactly } = await importSource('core/exact_json.ts');
const { sortedRows } = await importSource('core/order.ts');

it('writes a time as the command line does', () => {
  const times = [1.2e-7, 0.00099949, 0.00099951, 0.0123, 0.99949, 0.99951, 1, 1.125, 9.996, 100.5, 12_345.6];
  const store = new Store();
  store.import('a', 'e', store.write('times.csv', `run,time\n${times.map((time, index) => `r${index},${time}`).join('\n')}\n`), '--time-unit', 's');
  const printed = new Map([...store.run('list').matchAll(/^ *(\d+) .* {2}([\d.,]+ \S?s)\b/gm)].map(([, id, text]) => [Number(id), text]));
  const listed = store.rows('list');
  assert.equal(listed.length, times.length);
  assert.deepEqual(listed.map((run) => formatQuantity(run.runtime_s, 's')), listed.map((run) => printed.get(run.trial_id)));
});

it('rounds ties to even, and never gives a signed zero', () => {
  assert.deepEqual([formatFixed(0.125, 2), formatFixed(2.5, 0), formatFixed(-0.001, 1), formatFixed(16384, 1)], ['0.12', '2', '0.0', '16,384.0']);
  assert.deepEqual([0.051, -0.0001, NaN].map(formatChange), ['+5.1%', '0.0%', '-']);
});

it('tells close ticks apart', () => {
  assert.deepEqual(tickLabels([1, 1.005, 1.01], 's'), ['1.000 s', '1.005 s', '1.010 s']);
  assert.deepEqual(tickLabels([0, 0.0025, 0.005], 's'), ['0.0 ms', '2.5 ms', '5.0 ms']);
  assert.deepEqual(tickLabels([2e9, 4e9], 'count'), ['2 G', '4 G']);
});

it('spells out characters that would disguise a name', () => {
  assert.equal(visible('a\u202eb\n\x1b'), 'a\\u202eb\\n\\x1b');
});

it('keeps the digits of an integer that a double would round', () => {
  assert.deepEqual(parseExactly('{"a": -9007199254740993, "b": 9007199254740991, "c": "\\" 9007199254740993", "d": 0.1234567890123456}'), {
    a: '-9007199254740993',
    b: 9007199254740991,
    c: '" 9007199254740993',
    d: 0.1234567890123456,
  });
});

it('sorts names by the numbers in them, and NULL last either way', () => {
  const values = ['rank 10', null, 'Rank 2', 7, 'rank 009', -1, 'main'];
  assert.deepEqual(sortedRows(values, (value) => value, false), [-1, 7, 'main', 'Rank 2', 'rank 009', 'rank 10', null]);
  assert.deepEqual(sortedRows(values, (value) => value, true), [7, -1, 'rank 10', 'rank 009', 'Rank 2', 'main', null]);
});
