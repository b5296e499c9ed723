// A part of a timeline: what is in view, or what is selected.

/** Seconds from `from` to `to`, and the lanes from `top` up to, and without, `bottom`. */
export interface Box {
  readonly from: number;
  readonly to: number;
  readonly top: number;
  readonly bottom: number;
}

export interface Limits {
  readonly whole: Box;
  readonly fewestLanes: number;
}

const shortest = 1e-8;

export const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

/** Moves it inside the trace, and changes its size only where it must. */
export function fitted(box: Box, { whole, fewestLanes }: Limits): Box {
  const length = Math.min(Math.max(box.to - box.from, shortest), whole.to);
  const lanes = Math.min(Math.max(box.bottom - box.top, fewestLanes), whole.bottom);
  const from = clamp(box.from, 0, whole.to - length);
  const top = clamp(box.top, 0, whole.bottom - lanes);
  return { from, to: Math.min(from + length, whole.to), top, bottom: top + lanes };
}

/** A factor below 1 zooms in. What lies at `anchor`, a fraction of the width, stays there. */
export function zoomedInTime(box: Box, factor: number, anchor: number): Box {
  const length = Math.max((box.to - box.from) * factor, shortest);
  const from = timeAt(box, anchor) - anchor * length;
  return { ...box, from, to: from + length };
}

export function zoomedInLanes(box: Box, factor: number, anchor: number, { fewestLanes }: Limits): Box {
  const lanes = Math.max((box.bottom - box.top) * factor, fewestLanes);
  const top = box.top + anchor * (box.bottom - box.top - lanes);
  return { ...box, top, bottom: top + lanes };
}

/** By fractions of its width and height. */
export function panned(box: Box, right: number, down: number): Box {
  const [seconds, lanes] = [right * (box.to - box.from), down * (box.bottom - box.top)];
  return { from: box.from + seconds, to: box.to + seconds, top: box.top + lanes, bottom: box.bottom + lanes };
}

export function inWholeLanes(box: Box): Box {
  const bottom = Math.round(box.bottom);
  return { ...box, top: Math.max(0, bottom - Math.round(box.bottom - box.top)), bottom };
}

export const timeAt = (box: Box, fraction: number): number => box.from + fraction * (box.to - box.from);
export const laneAt = (box: Box, fraction: number): number => clamp(Math.floor(box.top + fraction * (box.bottom - box.top)), box.top, box.bottom - 1);
/** These give fractions of the width and the height. */
export const across = (box: Box, time: number): number => (time - box.from) / (box.to - box.from);
export const down = (box: Box, lane: number): number => (lane - box.top) / (box.bottom - box.top);

/** Where a box lies in another, as a style. An edge beyond that one is just out of sight. */
export function placeOf(box: Box, frame: Box): Record<'left' | 'right' | 'top' | 'bottom', string> {
  const percent = (fraction: number) => `${100 * clamp(fraction, -0.05, 1.05)}%`;
  return { left: percent(across(frame, box.from)), right: percent(1 - across(frame, box.to)), top: percent(down(frame, box.top)), bottom: percent(1 - down(frame, box.bottom)) };
}

/** A time on one thread. */
export interface Spot {
  readonly time: number;
  readonly lane: number;
}

export function between(one: Spot, other: Spot): Box {
  const [from, to] = [Math.min(one.time, other.time), Math.max(one.time, other.time)];
  return { from, to, top: Math.min(one.lane, other.lane), bottom: Math.max(one.lane, other.lane) + 1 };
}

/** Shows a stretch of time with some room on both sides. */
export function around(box: Box, from: number, to: number): Box {
  return { ...box, from: from - (to - from) / 4, to: to + (to - from) / 4 };
}

/** Moves it the least that brings the spot into it. */
export function including(box: Box, { time, lane }: Spot): Box {
  return panned(box, across(box, time) - clamp(across(box, time), 0, 1), (lane - clamp(lane, box.top, box.bottom - 1)) / (box.bottom - box.top));
}
