// Messages and launches, drawn from lane to lane.
import { across, type Box, clamp, down } from './box';
import type { Sheet } from './paint';
import { laneOf, type Link, type Trace } from './replies';

export interface Arrow {
  readonly link: Link;
  /** In pixels, from the corner of the lanes. */
  readonly from: readonly [number, number];
  readonly to: readonly [number, number];
}

export function arrowsOf(links: readonly Link[], trace: Trace, view: Box, width: number, height: number): Arrow[] {
  const point = (time: number, thread: number) => [width * across(view, time), height * down(view, laneOf(trace, thread) + 0.5)] as const;
  const hasLanes = (link: Link) => [link.from_thread_id, link.to_thread_id].every((id) => Number.isInteger(laneOf(trace, id)));
  return links.filter(hasLanes).map((link) => ({ link, from: point(link.from_s, link.from_thread_id), to: point(link.to_s, link.to_thread_id) }));
}

export function arrowNear(arrows: readonly Arrow[], x: number, y: number): Arrow | undefined {
  const distance = ({ from: [x0, y0], to: [x1, y1] }: Arrow) => {
    const along = clamp(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2), 0, 1);
    return Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y);
  };
  return arrows.filter((arrow) => distance(arrow) < 3).sort((one, other) => distance(one) - distance(other))[0];
}

export function paintArrows({ context, palette }: Sheet, arrows: readonly Arrow[]): void {
  const isCrowded = arrows.length > 100;
  const head = isCrowded ? 4 : 6;
  if (!isCrowded) {
    // An edge in the paper's colour keeps a line visible on any lane.
    context.beginPath();
    for (const { from, to } of arrows) {
      context.moveTo(...from);
      context.lineTo(...to);
    }
    Object.assign(context, { strokeStyle: palette.paper, lineWidth: 2.6, globalAlpha: 0.45 }).stroke();
  }
  context.strokeStyle = context.fillStyle = palette.ink;
  context.lineWidth = isCrowded ? 0.6 : 1;
  context.globalAlpha = isCrowded ? 0.6 : 0.9;
  for (const { from, to } of arrows) {
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    context.stroke();
    context.beginPath();
    context.moveTo(...to);
    for (const turn of [-0.4, 0.4]) context.lineTo(to[0] - head * Math.cos(angle + turn), to[1] - head * Math.sin(angle + turn));
    context.fill();
  }
}
