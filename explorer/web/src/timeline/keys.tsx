// What the keys do, and the list of them.
import type { JSX } from 'preact';

import { Facts } from '../ui/tooltip';
import { areaText, pinParams, unpinned, type Viewing, viewParams } from './address';
import { across, between, type Box, clamp, down, including, type Limits, panned, type Spot, timeAt, zoomedInLanes, zoomedInTime } from './box';
import type { Trace } from './replies';

export interface KeyState {
  readonly trace: Trace;
  readonly limits: Limits;
  readonly viewing: Viewing;
  readonly pointer?: Spot;
  readonly pin?: Spot;
  readonly area?: Box;
  readonly depth: number | undefined;
}

/** Moves the pin. With Shift, the area reaches from where it began to there. */
function stepPin({ trace, limits, viewing: { view, change }, pin, area }: KeyState, right: number, lanes: number, selects: boolean): void {
  const start = pin ?? { time: timeAt(view, 0.5), lane: view.top };
  const next = { time: clamp(start.time + (right * (view.to - view.from)) / 50, 0, limits.whole.to), lane: clamp(start.lane + lanes, 0, limits.whole.bottom - 1) };
  const corner = area && { time: across(area, start.time) > 0.5 ? area.from : area.to, lane: start.lane > area.top ? area.top : area.bottom - 1 };
  const reach = between(corner ?? start, next);
  const selected = reach.from < reach.to ? reach : { ...reach, from: view.from, to: view.to };
  const spot = pin || selects ? next : start;
  change({ ...viewParams(including(view, spot), limits), ...pinParams(spot, trace, view), area: selects && areaText(selected) }, { replace: pin !== undefined });
}

/** Returns whether it used the key. The arrows work only while the lanes have the focus. */
export function takeKey(event: KeyboardEvent, state: KeyState, hasFocus: boolean): boolean {
  const { trace, limits, viewing, pointer, pin, area, depth } = state;
  const { view, move, change } = viewing;
  const spot = pointer ?? pin;
  const inView = (fraction: number) => (fraction >= 0 && fraction <= 1 ? fraction : 0.5);
  const [x, y] = spot ? [inView(across(view, spot.time)), inView(down(view, spot.lane + 0.5))] : [0.5, 0.5];
  const arrow = (right: number, lanes: number) => (hasFocus ? () => stepPin(state, right, lanes, event.shiftKey) : undefined);
  // By their place on the keyboard, so that W, A, S and D lie together in any layout.
  const byPlace: Readonly<Record<string, () => void>> = {
    KeyW: () => move((box) => (event.shiftKey ? zoomedInLanes(box, 1 / 1.5, y, limits) : zoomedInTime(box, 1 / 1.5, x))),
    KeyS: () => move((box) => (event.shiftKey ? zoomedInLanes(box, 1.5, y, limits) : zoomedInTime(box, 1.5, x))),
    KeyA: () => move((box) => (event.shiftKey ? panned(box, 0, -0.2) : panned(box, -0.2, 0))),
    KeyD: () => move((box) => (event.shiftKey ? panned(box, 0, 0.2) : panned(box, 0.2, 0))),
  };
  const byName: Readonly<Record<string, (() => void) | undefined>> = {
    '0': () => change(viewParams(limits.whole, limits)),
    f: area && (() => change({ ...viewParams(area, limits), area: null })),
    '[': () => change({ depth: Math.max(1, (depth ?? trace.depth + 1) - 1) }),
    ']': () => change({ depth: depth !== undefined && depth < trace.depth && depth + 1 }),
    Escape: () => change(area ? { area: null } : unpinned),
    ArrowLeft: arrow(-1, 0),
    ArrowRight: arrow(1, 0),
    ArrowUp: arrow(0, -1),
    ArrowDown: arrow(0, 1),
  };
  const action = byPlace[event.code] ?? byName[event.key];
  action?.();
  return action !== undefined;
}

const keyboard = (...names: string[]) => names.map((name) => <kbd key={name}>{name}</kbd>);

export function KeyList(): JSX.Element {
  const close = (event: JSX.TargetedEvent<HTMLElement>) => event.currentTarget.parentElement?.removeAttribute('open');
  return (
    <details class="key-list">
      <summary class="button quiet small" onBlur={close} onKeyDown={(event) => event.key === 'Escape' && close(event)}>
        Keys
      </summary>
      <div>
        <Facts
          facts={[
            ['Zoom', <>Wheel, or {keyboard('W', 'S')}</>],
            ['Pan', <>Drag, or {keyboard('A', 'D')}</>],
            ['Zoom threads', <>Wheel on their names, or {keyboard('Shift', 'W', 'S')}</>],
            ['Pan threads', <>Drag, or {keyboard('Shift', 'A', 'D')}</>],
            ['Call stack', <>Click, or {keyboard('←', '→', '↑', '↓')}</>],
            ['Select an area', <>{keyboard('Shift')} with a drag or the arrows</>],
            ['Zoom to the area', keyboard('F')],
            ['Whole run', keyboard('0')],
            ['Depth', keyboard('[', ']')],
            ['Clear', keyboard('Esc')],
          ]}
        />
      </div>
    </details>
  );
}
