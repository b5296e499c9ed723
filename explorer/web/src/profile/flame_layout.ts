// Where a flame graph's boxes lie.
import { type Context, top, type Tree } from './tree';

/** In pixels from the left. Level 0 is the whole, and a context lies at its depth plus 1. */
export interface Box {
  readonly index: number;
  readonly level: number;
  readonly left: number;
  readonly width: number;
  /** Among its siblings, so that neighbours differ in shade. */
  readonly odd: boolean;
}

const thinnest = 0.5;

/**
 * The boxes that can be seen when `zoom` fills the `width`, with those above it. A box never reaches beyond its
 * parent, and `whole` is what the roots share.
 */
export function flameBoxes<R extends Context>(tree: Tree<R>, size: (row: R) => number | null, whole: number, zoom: number, width: number): Box[] {
  const sizeAt = (index: number) => (index === top ? whole : Math.max(0, size(tree.rows[index] as R) ?? 0));
  const way = zoom === top ? [top] : [top, ...tree.ancestors(zoom).reverse(), zoom];
  const boxes: Box[] = way.map((index, level) => ({ index, level, left: 0, width, odd: false }));
  const scale = width / sizeAt(zoom);
  for (let at = boxes.length - 1; at < boxes.length; ++at) {
    const parent = boxes[at] as Box;
    let left = parent.left;
    let odd = parent.odd;
    for (const index of tree.children(parent.index)) {
      const wide = Math.min(sizeAt(index) * scale, parent.left + parent.width - left);
      if (wide >= thinnest) boxes.push({ index, level: parent.level + 1, left, width: wide, odd: (odd = !odd) });
      if (wide > 0) left += wide;
    }
  }
  return boxes;
}

/** Where an arrow key leads from `from`. The boxes are in the order that `flameBoxes` gives. */
export function boxBeside(boxes: readonly Box[], from: Box, key: string): Box | undefined {
  const at = boxes.indexOf(from);
  const overlaps = (box: Box) => box.left < from.left + from.width - 1e-6 && box.left + box.width > from.left + 1e-6;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) return boxes[at + step]?.level === from.level ? boxes[at + step] : undefined;
  return boxes.find((box) => box.level === from.level + (key === 'ArrowUp' ? -1 : 1) && overlaps(box));
}
