// What the wheel and the pointer do.
import { type Box, type Limits, panned, zoomedInLanes, zoomedInTime } from './box';

interface Following {
  drag: (now: PointerEvent, before: PointerEvent) => void;
  drop?: (event: PointerEvent) => void;
  /** For a press that hardly moved. */
  click: () => void;
}

/** Follows a press of the main button until it ends, wherever the pointer goes. */
export function followPointer(press: PointerEvent, { drag, drop, click }: Following): void {
  if (press.button !== 0 || !press.isPrimary) return;
  const ended = new AbortController();
  let before = press;
  const move = (now: PointerEvent) => {
    if (before === press && Math.hypot(now.clientX - press.clientX, now.clientY - press.clientY) < 4) return;
    drag(now, before);
    before = now;
  };
  const end = (event: PointerEvent) => {
    ended.abort();
    if (before !== press) drop?.(before);
    else if (event.type === 'pointerup') click();
  };
  addEventListener('pointermove', move, { signal: ended.signal });
  for (const type of ['pointerup', 'pointercancel'] as const) addEventListener(type, end, { signal: ended.signal });
}

/** `x` and `y` are the pointer's fractions of the lanes, which are `width` pixels wide. */
export function afterWheel(view: Box, event: WheelEvent, { x, y, width }: { x: number; y: number; width: number }, limits: Limits): Box {
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
  const [sideways, turn] = [event.deltaX * pixels, event.deltaY * pixels];
  if (event.shiftKey || Math.abs(sideways) > Math.abs(turn)) return panned(view, (sideways || turn) / width, 0);
  // A pinch comes as small turns with Ctrl.
  const factor = 2 ** Math.max(-1, Math.min(turn / (event.ctrlKey ? 80 : 240), 1));
  return event.altKey || x < 0 ? zoomedInLanes(view, factor, y, limits) : zoomedInTime(view, factor, x);
}
