import type { JSX } from 'preact';

import type { Viewing } from './address';
import { type Box, clamp, placeOf, timeAt } from './box';
import { followPointer } from './gestures';
import type { LanesPicture } from './replies';
import { Shares, Track } from './tracks';

/** The whole run's shares. Dragging moves the window, or draws a new one outside it. */
export function Minimap({ whole, viewing, width, picture }: { whole: Box; viewing: Viewing; width: number; picture?: LanesPicture }): JSX.Element {
  const { view, move } = viewing;
  const isZoomed = view.from > 0 || view.to < whole.to;
  const press = (event: JSX.TargetedPointerEvent<HTMLElement>) => {
    const { left } = event.currentTarget.getBoundingClientRect();
    const timeOf = ({ clientX }: PointerEvent) => timeAt(whole, clamp((clientX - left) / width, 0, 1));
    const [start, grip] = [timeOf(event), (4 * whole.to) / width];
    const shift = (seconds: number) => move((box) => ({ ...box, from: view.from + seconds, to: view.to + seconds }));
    const holdsWindow = isZoomed && start > view.from - grip && start < view.to + grip;
    followPointer(event, {
      drag: (now) => (holdsWindow ? shift(timeOf(now) - start) : move((box) => ({ ...box, from: Math.min(start, timeOf(now)), to: Math.max(start, timeOf(now)) }))),
      click: () => shift(start - timeAt(view, 0.5)),
    });
  };
  return (
    <Track kind="minimap" name="Whole run">
      <div class="map" title="Drag to choose or move the window" onPointerDown={press}>
        <Shares view={whole} width={width} height={28} picture={picture} highlighted={null} />
        {isZoomed && <div class="window" style={placeOf({ ...view, top: 0, bottom: whole.bottom }, whole)} />}
      </div>
    </Track>
  );
}
