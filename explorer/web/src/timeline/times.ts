// Times with as many digits as a zoom needs.
import { formatFixed } from '../core/format';
import type { Box } from './box';

const decimalsFor = (step: number) => Math.max(0, Math.ceil(-Math.log10(step) - 1e-6));

/** For an address or a command: exact to a small part of a pixel, and at most to the nanosecond. */
export function secondsText(time: number, { from, to }: Box): string {
  const text = time.toFixed(Math.min(9, decimalsFor((to - from) / 1e4)));
  return text.includes('.') ? text.replace(/\.?0+$/, '') : text;
}

/** Rounding must not carry it past the end of the trace. */
export function momentText(time: number, { length_s }: { length_s: number }, view: Box): string {
  return secondsText(Math.max(0, Math.min(time, length_s - Math.max((view.to - view.from) / 1e4, 1e-9))), view);
}

/** In the unit that suits the end of the box, and exact to `step`. */
export function formatTime(time: number, { from, to }: Box, step = (to - from) / 1000): string {
  const [unit, size] = to >= 1 ? ['s', 1] : to >= 1e-3 ? ['ms', 1e-3] : ['µs', 1e-6];
  return `${formatFixed(time / size, decimalsFor(Math.max(step, 1e-9) / size))} ${unit}`;
}

/** Round times in the box, about `most` at most. */
export function ticksIn({ from, to }: Box, most: number): { step: number; times: number[] } {
  const least = Math.max((to - from) / most, 1e-9);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(from / step);
  return { step, times: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step) };
}
