import assert from 'node:assert/strict';
import { it } from 'node:test';

import { importSource } from './support/source.mjs';

const { Tree, top } = await importSource('profile/tree.ts');
const { flameBoxes } = await importSource('profile/flame_layout.ts');

const treeOf = (contexts) => new Tree(contexts.map(([depth, size], index) => ({ node: index + 1, depth, size })));
const placesOf = (tree, zoom) => flameBoxes(tree, (row) => row.size, 10, zoom, 100).map(({ index, left, width }) => [index, left, width]);

it('keeps boxes within their parents, and gives no room to unknown or negative costs', () => {
  const tree = treeOf([[0, 5], [1, 4], [1, null], [1, -2], [1, 3], [0, 2], [1, 1]]);
  assert.deepEqual(placesOf(tree, top), [[top, 0, 100], [0, 0, 50], [5, 50, 20], [1, 0, 40], [4, 40, 10], [6, 50, 10]]);
  assert.deepEqual(placesOf(tree, 5), [[top, 0, 100], [5, 0, 100], [6, 0, 50]]);
});

it('lays out and lists a chain of 100,000 calls', () => {
  const tree = treeOf(Array.from({ length: 100_000 }, (_, depth) => [depth, 10]));
  assert.deepEqual(placesOf(tree, top).at(-1), [99_999, 0, 100]);
  assert.equal(tree.outline((index) => tree.children(index)).length, 100_000);
});
