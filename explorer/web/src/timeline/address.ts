// The timeline's state, which lives in the address.
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { type Params, pick, setParams, useRoute } from '../core/router';
import { type Box, fitted, inWholeLanes, type Limits, type Spot } from './box';
import type { Trace } from './replies';
import { momentText, secondsText } from './times';

const pauseMs = 250;

/** What chooses the trace's threads and their time, for every request. */
export function scopeOf(params: URLSearchParams, trialId: number): Params {
  return { trials: `@${trialId}`, ...pick(params, ['ranks', 'thread_ids', 'within', 'communication', 'idle']) };
}

const units: Readonly<Record<string, number>> = { '': 1, ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600 };

/** Seconds, or a time with its unit as a command takes it. */
export function timeIn(text: string | null | undefined): number | undefined {
  const [, number, unit = ''] = /^\s*([\d.]+(?:e[+-]?\d+)?)\s*(\D*)$/.exec(text ?? '') ?? [];
  const seconds = Number(number) * (units[unit] ?? NaN);
  return Number.isFinite(seconds) ? seconds : undefined;
}

/** From "FIRST-LAST". */
function lanesIn(text: string | null | undefined, whole: Box): Pick<Box, 'top' | 'bottom'> {
  const [, first, last] = /^(\d+)-(\d+)$/.exec(text ?? '') ?? [];
  const [top, bottom] = [Number(first), Math.min(Number(last) + 1, whole.bottom)];
  return top < bottom ? { top, bottom } : { top: 0, bottom: whole.bottom };
}

function boxIn(from: string | null | undefined, to: string | null | undefined, lanes: string | null | undefined, whole: Box): Box | undefined {
  const box = { from: timeIn(from) ?? 0, to: Math.min(timeIn(to) ?? Infinity, whole.to), ...lanesIn(lanes, whole) };
  return box.from < box.to ? box : undefined;
}

/** Undefined for a window that the trace does not have. */
export function viewIn(params: URLSearchParams, whole: Box): Box | undefined {
  return boxIn(params.get('from'), params.get('to'), params.get('lanes'), whole);
}

export function areaIn(params: URLSearchParams, whole: Box): Box | undefined {
  const [from, to, lanes] = params.get('area')?.split(',') ?? [];
  return to === undefined ? undefined : boxIn(from, to, lanes, whole);
}

const lanesText = (box: Box, whole: Box) => (box.bottom - box.top < whole.bottom ? `${box.top}-${box.bottom - 1}` : null);

export function areaText(area: Box): string {
  return `${secondsText(area.from, area)},${secondsText(area.to, area)},${area.top}-${area.bottom - 1}`;
}

/** An end of the trace is left out. */
export function windowOf(box: Box, trace: Pick<Trace, 'length_s'>): Params {
  const margin = (box.to - box.from) / 1e4;
  return { from: box.from > margin && secondsText(box.from, box), to: box.to < trace.length_s - margin && secondsText(box.to, box) };
}

export function viewParams(box: Box, limits: Limits): Params {
  const view = inWholeLanes(fitted(box, limits));
  return { ...windowOf(view, { length_s: limits.whole.to }), lanes: lanesText(view, limits.whole) };
}

/** The parameters that ask the server for a box of the scope. */
export function requestFor(box: Box, trace: Trace, scope: Params): Params {
  const ids = trace.threads.slice(box.top, box.bottom).map((thread) => thread.id);
  const ranges: [number, number][] = [];
  for (const id of ids) {
    const last = ranges.at(-1);
    // A gap matters only where the scope itself leaves threads out by their ids.
    if (last && (id === last[1] + 1 || !scope.thread_ids)) last[1] = id;
    else ranges.push([id, id]);
  }
  const text = ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
  return { ...scope, ...windowOf(box, trace), ...(ids.length < trace.threads.length && { thread_ids: text }) };
}

/** `thread` is a name or an id, and `rank` alone means its first thread. */
export function markedLane(params: URLSearchParams, { threads }: Trace): number | undefined {
  const [thread, rank] = [params.get('thread'), params.get('rank')];
  if (thread === null && rank === null) return undefined;
  const lane = threads.findIndex((one) => (rank === null || String(one.rank) === rank) && (thread === null || one.name === thread || String(one.id) === thread));
  return lane < 0 ? undefined : lane;
}

export const unpinned = { thread: null, rank: null, at: null };

export function pinParams({ time, lane }: Spot, trace: Trace, view: Box): Params {
  return { thread: trace.threads[lane]?.id, rank: null, at: momentText(time, trace, view) };
}

export interface Viewing {
  readonly view: Box;
  /** The view that the address has, which waits for a gesture to pause. */
  readonly settled: Box;
  readonly move: (change: (view: Box) => Box) => void;
  /** Changes the address now, together with the gesture so far. */
  readonly change: (changes: Params, options?: { replace?: boolean }) => void;
}

/** A gesture becomes one step of the browser's history. */
export function useViewing(limits: Limits): Viewing {
  const { params } = useRoute();
  const settled = useMemo(() => inWholeLanes(fitted(viewIn(params, limits.whole) ?? limits.whole, limits)), [params, limits]);
  const [draft, setDraft] = useState<Box>();
  const gesture = useRef<{ box?: Box; timer?: number }>({});
  // A drag keeps the `move` that it began with, and may pause.
  const base = useRef(settled);
  base.current = settled;
  const forget = () => {
    clearTimeout(gesture.current.timer);
    gesture.current = {};
    setDraft(undefined);
  };
  useLayoutEffect(() => forget, [params]);

  const change: Viewing['change'] = (changes, options) => {
    const { box } = gesture.current;
    base.current = box ?? base.current;
    forget();
    setParams({ ...(box && viewParams(box, limits)), ...changes }, options);
  };
  const move: Viewing['move'] = (step) => {
    clearTimeout(gesture.current.timer);
    const box = fitted(step(gesture.current.box ?? base.current), limits);
    gesture.current = { box, timer: setTimeout(() => change({}), pauseMs) };
    setDraft(inWholeLanes(box));
  };
  return { view: draft ?? settled, settled, move, change };
}
