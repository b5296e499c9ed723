// The tracks under one another, and the pointer and the keys on them.
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

import type { Params } from '../core/router';
import { areaText, pinParams } from './address';
import { type Arrow, arrowNear } from './arrows';
import { across, between, type Box, clamp, laneAt, panned, placeOf, type Spot, timeAt } from './box';
import { afterWheel, followPointer } from './gestures';
import { type KeyState, takeKey } from './keys';
import { StackTooltip } from './stack';
import { LaneNames, Ruler, Track } from './tracks';

interface PlotProps extends Omit<KeyState, 'pointer'> {
  scope: Params;
  width: number;
  height: number;
  marked?: number;
  selects: boolean;
  arrows: readonly Arrow[];
  lanes: ComponentChildren;
  /** The tracks beneath the lanes. */
  children: ComponentChildren;
}

const trackOf = (event: Event) => (event.target as Element).closest<HTMLElement>('[data-track]')?.dataset.track;

export function Plot(props: PlotProps): JSX.Element {
  const { trace, scope, limits, viewing, width, height, marked, pin, arrows } = props;
  const { view, move, change } = viewing;
  const plot = useRef<HTMLDivElement>(null);
  const lanes = useRef<HTMLDivElement>(null);
  const [hover, setHover] = useState<{ clientX: number; clientY: number; track?: string }>();
  const [dragging, setDragging] = useState<{ area?: Box }>();

  const fractionsOf = ({ clientX, clientY }: { clientX: number; clientY: number }) => {
    const { left = 0, top = 0 } = lanes.current?.getBoundingClientRect() ?? {};
    return { x: (clientX - left) / width, y: clamp((clientY - top) / height, 0, 1) };
  };
  const spotOf = (point: { clientX: number; clientY: number }, track?: string): Spot => {
    const { x, y } = fractionsOf(point);
    return { time: timeAt(view, clamp(x, 0, 1)), lane: track === 'calls' && marked !== undefined ? marked : laneAt(view, y) };
  };
  const at = hover && fractionsOf(hover);
  const pointer = hover && at && at.x >= 0 ? spotOf(hover, hover.track) : undefined;

  const onKey = useRef<(event: KeyboardEvent) => void>();
  onKey.current = (event) => {
    const isTyping = (event.target as Element).matches('input[type="text"], input[type="search"], textarea, select');
    // AltGr, which some layouts need for a bracket, comes as Ctrl and Alt together.
    if (isTyping || event.defaultPrevented || event.metaKey || (event.ctrlKey !== event.altKey && !'[]'.includes(event.key))) return;
    if (takeKey(event, { ...props, pointer }, event.target === plot.current)) event.preventDefault();
  };
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey.current?.(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  const wheel = (event: WheelEvent) => {
    const place = fractionsOf(event);
    if (place.x < 0 && (trackOf(event) !== 'lanes' || limits.fewestLanes >= limits.whole.bottom)) return;
    event.preventDefault();
    move((box) => afterWheel(box, event, { ...place, width }, limits));
  };

  const press = (event: PointerEvent) => {
    const track = trackOf(event);
    const start = spotOf(event, track);
    const onNames = fractionsOf(event).x < 0;
    const selects = !onNames && (track === 'ruler' || event.shiftKey !== props.selects);
    const areaTo = (now: PointerEvent) => ({ ...between(start, spotOf(now, track)), ...(track !== 'lanes' && track !== 'calls' && { top: view.top, bottom: view.bottom }) });
    followPointer(event, {
      drag: (now, before) => {
        setDragging(selects ? { area: areaTo(now) } : {});
        if (!selects) move((box) => panned(box, onNames ? 0 : (before.clientX - now.clientX) / width, track === 'lanes' ? (before.clientY - now.clientY) / height : 0));
      },
      drop: (last) => {
        setDragging(undefined);
        const area = areaTo(last);
        change(selects && area.from < area.to ? { area: areaText(area) } : {});
      },
      click: () => {
        if (track === 'lanes' || (track === 'calls' && !onNames)) change({ ...pinParams(start, trace, view), ...(onNames && { at: null }), longest: null });
      },
    });
  };

  const area = dragging?.area ?? props.area;
  const arrow = hover?.track === 'lanes' && at ? arrowNear(arrows, at.x * width, at.y * height) : undefined;
  const tip = !dragging && hover && (hover.track === 'lanes' || hover.track === 'calls') && { trace, view, x: hover.clientX, y: hover.clientY };
  const line = (kind: string, spot?: Spot) => spot && <div class={`time-line ${kind}`} style={{ left: `${100 * clamp(across(view, spot.time), -1, 2)}%` }} />;
  return (
    <div
      ref={plot}
      class={`tracks ${props.selects ? 'selects' : ''} ${dragging ? 'dragging' : ''}`}
      role="application"
      aria-label="Timeline. W and S zoom, A and D pan, and the arrow keys move the call stack's place."
      tabIndex={0}
      onWheel={wheel}
      onPointerDown={press}
      onPointerMove={(event) => setHover({ clientX: event.clientX, clientY: event.clientY, track: trackOf(event) })}
      onPointerLeave={() => setHover(undefined)}
    >
      <Track kind="ruler">
        <Ruler view={view} width={width} />
      </Track>
      <Track kind="lanes" name={<LaneNames trace={trace} view={view} height={height} marked={marked} />}>
        <div ref={lanes}>{props.lanes}</div>
        {marked !== undefined && <div class="marked-lane" style={placeOf({ ...limits.whole, top: marked, bottom: marked + 1 }, view)} />}
        {area && <div class="area" style={placeOf(area, view)} />}
      </Track>
      {props.children}
      <div class="time-lines">
        {line('pin', pin)}
        {line('pointer', dragging ? undefined : pointer)}
      </div>
      {tip && pointer && <StackTooltip {...tip} scope={scope} spot={pointer} link={arrow?.link} />}
    </div>
  );
}
