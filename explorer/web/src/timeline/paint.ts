// Draws the server's pictures. One that was made for another view is stretched to where it belongs, so the
// screen follows a gesture at once and sharpens when the next picture comes.
import { visible } from '../core/format';
import { type Palette, textColourOn } from '../core/theme';
import { across, type Box, down } from './box';
import { coloursOf } from './colours';
import type { Picture } from './replies';

export interface Sheet {
  readonly context: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  readonly palette: Palette;
}

/** A picture's pixels in their colours, and the part of the timeline that they cover. */
export interface Layer {
  readonly box: Box;
  readonly picture: Picture;
  readonly pixels: Uint8Array;
  readonly colours: readonly string[];
  readonly image: HTMLCanvasElement;
}

export function layerOf(picture: Picture, base64: string, lanes: { top: number; perRow: number }, palette: Palette, highlighted?: string | null): Layer {
  const text = atob(base64);
  const colours = coloursOf(picture.keys, palette, highlighted);
  const table = new Uint32Array(256);
  const bytes = new DataView(table.buffer);
  colours.forEach((colour, key) => bytes.setUint32(4 * key, parseInt(`${colour.slice(1)}ff`, 16)));
  const pixels = new Uint8Array(text.length);
  const rgba = new Uint32Array(text.length);
  for (let at = 0; at < text.length; ++at) rgba[at] = table[(pixels[at] = text.charCodeAt(at))] ?? 0;

  const rows = text.length / picture.columns;
  const image = Object.assign(document.createElement('canvas'), { width: picture.columns, height: Math.max(rows, 1) });
  if (rows > 0) image.getContext('2d')?.putImageData(new ImageData(new Uint8ClampedArray(rgba.buffer), picture.columns), 0, 0);
  return { box: { from: picture.from_s, to: picture.to_s, top: lanes.top, bottom: lanes.top + rows * lanes.perRow }, picture, pixels, colours, image };
}

/** With `over`, what was drawn before shows through its blank pixels. */
export function paintLayer({ context, width, height }: Sheet, view: Box, { box, image }: Layer, { over = false } = {}): void {
  const [from, to] = [Math.max(view.from, box.from), Math.min(view.to, box.to)];
  const [top, bottom] = [Math.max(view.top, box.top), Math.min(view.bottom, box.bottom)];
  if (from >= to || top >= bottom) return;
  const rectangle = (frame: Box, wide: number, high: number) =>
    [across(frame, from) * wide, down(frame, top) * high, ((to - from) / (frame.to - frame.from)) * wide, ((bottom - top) / (frame.bottom - frame.top)) * high] as const;
  if (!over) context.clearRect(...rectangle(view, width, height));
  context.imageSmoothingEnabled = false;
  context.drawImage(image, ...rectangle(box, image.width, image.height), ...rectangle(view, width, height));
}

function fittedText(context: CanvasRenderingContext2D, text: string, room: number): string {
  const shown = visible(text.slice(0, 200));
  const width = context.measureText(shown).width;
  if (width <= room) return shown;
  let length = Math.floor((shown.length * room) / width);
  while (length > 0 && context.measureText(`${shown.slice(0, length)}…`).width > room) --length;
  return length < 5 ? '' : `${shown.slice(0, length)}…`;
}

/** Names the runs of one function that have room for it, in lanes that are a row of pixels each. */
export function paintNames({ context, width, height, palette }: Sheet, view: Box, { box, picture, pixels, colours }: Layer): void {
  if (height / (view.bottom - view.top) < 13 || picture.threads_per_row > 1) return;
  const { columns } = picture;
  const placeOf = (column: number) => Math.max(0, Math.min(width, width * across(view, box.from + (column / columns) * (box.to - box.from))));
  context.font = `11px ${palette.font}`;
  context.textAlign = 'left';
  for (let lane = Math.max(view.top, box.top); lane < Math.min(view.bottom, box.bottom); ++lane) {
    const row = pixels.subarray((lane - box.top) * columns, (lane - box.top + 1) * columns);
    for (let start = 0, end = 1; start < columns; start = end++) {
      const key = row[start] ?? 0;
      while (row[end] === key) ++end;
      const [named, colour, room] = [picture.keys[key], colours[key], placeOf(end) - placeOf(start) - 8];
      if (!named?.is_region || colour === undefined || room < 24) continue;
      context.fillStyle = textColourOn(colour);
      context.fillText(fittedText(context, named.name, room), placeOf(start) + 4, height * down(view, lane + 0.5) + 0.5);
    }
  }
}

/** Gaps between lanes that are high enough. */
export function paintGaps({ context, width, height }: Sheet, view: Box): void {
  const laneHeight = height / (view.bottom - view.top);
  for (let lane = view.top + 1; laneHeight >= 6 && lane < view.bottom; ++lane) {
    context.clearRect(0, Math.round(height * down(view, lane)) - (laneHeight >= 20 ? 1 : 0), width, laneHeight >= 20 ? 2 : 1);
  }
}
