// The server gives each key the colour that it has in a chart. The dark theme changes only what it must.
import { mix, type Palette } from '../core/theme';
import type { Key } from './replies';

export function colourOf({ color, name, is_region }: Key, palette: Palette): string {
  if (!palette.dark) return color;
  const levels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16) / 255);
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  if (most - least < 0.07) return mix(palette.paper, palette.ink, 1.05 - most);
  if (!is_region && name in palette.activity) return palette.activity[name as keyof Palette['activity']];
  return most < 0.56 ? mix(color, '#ffffff', 0.25) : color;
}

/** With a highlighted function, all the others fade. */
export function coloursOf(keys: readonly Key[], palette: Palette, highlighted?: string | null): string[] {
  return keys.map((key) => mix(colourOf(key, palette), palette.paper, highlighted && key.event !== highlighted ? 0.72 : 0));
}
