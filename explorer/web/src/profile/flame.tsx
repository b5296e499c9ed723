// A flame graph on a canvas, with callees below their callers as in the charts. The address holds the zoom.
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { counted, visible } from '../core/format';
import { type Params, setParams, useRoute } from '../core/router';
import { mix, type Palette, textColourOn, usePalette } from '../core/theme';
import { useWidth } from '../ui/size';
import { Tooltip } from '../ui/tooltip';
import { type Box, boxBeside, flameBoxes } from './flame_layout';
import { type Context, markedLabel, top, type Tree } from './tree';

const rowHeight = 22;
const leastLevels = 8;
const mostLevelsInView = 22;

export interface FlameProps<R extends Context> {
  label: string;
  tree: Tree<R>;
  /** Keep it the same function between draws. */
  size: (row: R) => number | null;
  /** What the roots share. */
  whole: number;
  colour: (row: R, palette: Palette) => string;
  /** What follows the name, where there is room. */
  figure: (row: R) => string;
  details: (row: R) => ComponentChildren;
  isSelected?: (row: R) => boolean;
  /** What a click changes in the address, beside the zoom. */
  paramsOf?: (row: R) => Params;
  /** Beside the buttons, for the context that fills the width. */
  zoomed?: (row: R) => ComponentChildren;
}

/** First the figure goes, then the namespace, then the end of the name. */
function fittingText(context: CanvasRenderingContext2D, name: string, figure: string, room: number): string {
  const fits = (text: string) => context.measureText(text).width <= room;
  const bare = name.replace(/^(~?)[^<(]*::/, '$1');
  const whole = [`${name}  ${figure}`, name, bare].find(fits);
  if (whole !== undefined) return whole;
  let length = Math.min(bare.length, Math.ceil(room / 5));
  while (length > 2 && !fits(`${bare.slice(0, length)}…`)) length = Math.floor(length * 0.92);
  return length > 2 ? `${bare.slice(0, length)}…` : '';
}

export function FlameGraph<R extends Context>(props: FlameProps<R>): JSX.Element {
  const { tree, size, whole } = props;
  const palette = usePalette();
  const { params } = useRoute();
  const search = params.get('search') ?? '';
  const hasWidth = (index: number) => index !== top && (size(tree.rows[index] as R) ?? 0) > 0;
  const asked = tree.indexOf(params.get('zoom'));
  const zoom = hasWidth(asked) ? asked : top;

  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [pointed, setPointed] = useState<{ box: Box; x: number; y: number }>();

  const boxes = useMemo(() => flameBoxes(tree, size, whole, zoom, width), [tree, size, whole, zoom, width]);
  const matches = useMemo(() => {
    const sizeAt = (index: number) => size(tree.rows[index] as R) ?? 0;
    return tree.matches(search).filter(hasWidth).sort((a, b) => sizeAt(b) - sizeAt(a));
  }, [tree, size, search]);
  const matched = useMemo(() => new Set(matches), [matches]);
  const levels = Math.max(leastLevels, (boxes.at(-1)?.level ?? 0) + 1);
  const height = Math.min(levels, mostLevelsInView) * rowHeight;
  const zoomBox = boxes.find(({ index }) => index === zoom) as Box;
  const cursor = pointed && boxes.includes(pointed.box) ? pointed : undefined;
  const cursorRow = cursor && tree.rows[cursor.box.index];

  const drawBox = (context: CanvasRenderingContext2D, box: Box) => {
    const row = tree.rows[box.index];
    const y = box.level * rowHeight - scrolled;
    if (y < -rowHeight || y > height) return;
    const isFaded = search ? !matched.has(box.index) : box.level < zoomBox.level;
    const colour = row ? mix(props.colour(row, palette), palette.paper, isFaded ? 0.72 : box.odd ? 0 : 0.1) : palette.wash;
    const drawnWidth = Math.max(box.width - 1, Math.min(box.width, 1));
    context.fillStyle = colour;
    context.fillRect(box.left, y, drawnWidth, rowHeight - 1);
    if (box.width > 24) {
      context.fillStyle = isFaded || !row ? palette.muted : textColourOn(colour);
      const text = row ? fittingText(context, visible(markedLabel(row).slice(0, 400)), props.figure(row), box.width - 10) : 'All';
      context.fillText(text, box.left + 5, y + rowHeight / 2);
    }
    if (box === cursor?.box || (row && props.isSelected?.(row))) context.strokeRect(box.left + 0.75, y + 0.75, Math.max(0, drawnWidth - 1.5), rowHeight - 2.5);
  };
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (!context) return;
    context.canvas.width = Math.round(width * devicePixelRatio);
    context.canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `12px ${palette.font}`, textBaseline: 'middle', strokeStyle: palette.ink, lineWidth: 1.5 });
    for (const box of boxes) drawBox(context, box);
  });
  // A few of the callers stay in view above it.
  useLayoutEffect(() => scroller.current?.scrollTo(0, (zoomBox.level - 3) * rowHeight), [zoom]);

  const zoomTo = (index: number) => {
    const row = tree.rows[index];
    setParams({ zoom: row?.node, ...(row && props.paramsOf?.(row)) });
  };
  const boxAt = ({ offsetX, offsetY }: MouseEvent) => {
    const level = Math.floor((offsetY + scrolled) / rowHeight);
    return boxes.find((box) => box.level === level && offsetX >= box.left && offsetX < box.left + Math.max(box.width, 1));
  };
  const onMouseMove = (event: MouseEvent) => {
    const box = boxAt(event);
    setPointed(box && { box, x: event.clientX, y: event.clientY });
  };
  const onClick = (event: MouseEvent) => {
    const box = boxAt(event);
    if (box) zoomTo(box.index);
  };
  const pointAt = (box: Box) => {
    const view = scroller.current;
    if (!view) return;
    view.scrollTop = Math.min(Math.max(view.scrollTop, (box.level + 1) * rowHeight - height), box.level * rowHeight);
    const { x, y } = view.getBoundingClientRect();
    setPointed({ box, x: x + box.left + Math.min(box.width / 2, 80), y: y + (box.level + 0.5) * rowHeight - view.scrollTop });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const from = cursor?.box ?? zoomBox;
    if (event.altKey) return;
    if (event.key === 'Enter') zoomTo(from.index);
    else if (event.key === 'Escape') zoomTo(top);
    else if (event.key.startsWith('Arrow')) pointAt(boxBeside(boxes, from, event.key) ?? from);
    else return;
    event.preventDefault();
  };

  const zoomRow = tree.rows[zoom];
  return (
    <div class="flame">
      <div class="flame-bar">
        <span class="clip muted" role="status">
          {search ? `${counted(matches.length, 'context matches', 'contexts match')}.` : zoomRow ? `Zoomed to ${visible(zoomRow.label)}.` : 'Click a box to zoom to it.'}
        </span>
        {matches.length > 0 && (
          <button type="button" class="button small" title="Zoom to each match in turn, the widest first" onClick={() => zoomTo(matches[(matches.indexOf(zoom) + 1) % matches.length] ?? top)}>
            Next match
          </button>
        )}
        {zoomRow && props.zoomed?.(zoomRow)}
        <span class="spacer" />
        <button type="button" class="button small" disabled={!zoomRow} title="Escape" onClick={() => zoomTo(top)}>
          Reset zoom
        </button>
      </div>
      <div ref={scroller} class="flame-view" style={{ height }} role="application" aria-label={props.label} tabIndex={0} onKeyDown={onKeyDown} onBlur={() => setPointed(undefined)} onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}>
        <div style={{ height: levels * rowHeight }}>
          <canvas ref={canvas} style={{ width, height, cursor: cursor ? 'pointer' : undefined }} onMouseMove={onMouseMove} onMouseLeave={() => setPointed(undefined)} onClick={onClick} />
        </div>
      </div>
      <div aria-live="polite">
        {cursorRow && (
          <Tooltip x={cursor.x} y={cursor.y}>
            <strong>{visible(markedLabel(cursorRow))}</strong>
            {props.details(cursorRow)}
          </Tooltip>
        )}
      </div>
    </div>
  );
}
