// The strips that share the time axis, each with its name on the left.
import type { ComponentChildren, JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';

import { formatNumber, visible } from '../core/format';
import { usePalette } from '../core/theme';
import { textWidth } from '../ui/size';
import { across, type Box, clamp, down } from './box';
import { Canvas } from './canvas';
import { layerOf, paintGaps, paintLayer, paintNames, type Sheet } from './paint';
import type { LanesPicture, Picture, Trace } from './replies';
import { formatTime, ticksIn } from './times';

interface TrackProps {
  view: Box;
  width: number;
}

export function Track({ kind, name, children }: { kind: string; name?: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`track ${kind}`} data-track={kind}>
      <div class="track-name">{name}</div>
      <div class="track-plot">{children}</div>
    </div>
  );
}

export function Ruler({ view, width }: TrackProps): JSX.Element {
  const draw = useCallback(
    ({ context, height, palette }: Sheet) => {
      context.font = `11px ${palette.font}`;
      context.textAlign = 'center';
      const { step, times } = ticksIn(view, width / (context.measureText(formatTime(view.to, view)).width + 24));
      for (const time of times) {
        const [x, text] = [Math.min(Math.round(width * across(view, time)), width - 1), formatTime(time, view, step)];
        const half = context.measureText(text).width / 2;
        context.fillStyle = palette.muted;
        context.fillText(text, Math.max(half, Math.min(x, width - half)), 10);
        context.fillStyle = palette.other;
        context.fillRect(x, height - 5, 1, 5);
      }
    },
    [view, width],
  );
  return <Canvas width={width} height={24} draw={draw} />;
}

/** Room for the longest name, within reason. */
export function namesWidth({ threads }: Trace, font: string): number {
  const longest = threads.reduce((found, { name }) => (name.length > found.length ? name : found), '');
  return Math.ceil(clamp(textWidth(longest, `600 11px ${font}`) + 20, 96, 200));
}

/** Every lane is named while names fit, and otherwise every 2nd, 4th, 8th and so on. */
export function LaneNames({ trace, view, height, marked }: { trace: Trace; view: Box; height: number; marked?: number }): JSX.Element {
  const laneHeight = height / (view.bottom - view.top);
  const stride = laneHeight >= 12 ? 1 : 2 ** Math.ceil(Math.log2(18 / laneHeight));
  const lanes = marked !== undefined && marked >= view.top && marked < view.bottom ? [marked] : [];
  for (let lane = Math.ceil(view.top / stride) * stride; lane < view.bottom; lane += stride) {
    if (marked === undefined || Math.abs(lane - marked) * laneHeight >= 12) lanes.push(lane);
  }
  return (
    <>
      {lanes.map((lane) => {
        const { name = '', kind } = trace.threads[lane] ?? {};
        return (
          <span key={lane} class={`lane-name clip ${kind} ${lane === marked ? 'marked' : ''}`} title={visible(name)} style={{ top: height * down(view, lane + 0.5) }}>
            {visible(name)}
          </span>
        );
      })}
    </>
  );
}

/** Each key's share of the picture's threads, over time. */
export function Shares({ view, width, height, picture, highlighted }: TrackProps & { height: number; picture?: LanesPicture; highlighted: string | null }): JSX.Element {
  const palette = usePalette();
  const layer = useMemo(() => {
    const isThere = picture?.keys.some((key) => key.event === highlighted);
    return picture && layerOf(picture, picture.shares, { top: 0, perRow: 1 }, palette, isThere ? highlighted : null);
  }, [picture, palette, highlighted]);
  const draw = useCallback((sheet: Sheet) => layer && paintLayer(sheet, { ...view, top: 0, bottom: layer.box.bottom }, layer), [layer, view]);
  return <Canvas width={width} height={height} draw={draw} />;
}

export function QueueTrack({ view, width, picture }: TrackProps & { picture: LanesPicture }): JSX.Element {
  const peaks = picture.ready_tasks;
  const most = useMemo(() => Math.max(0, ...(peaks ?? []).map((peak) => peak ?? 0)), [peaks]);
  const draw = useCallback(
    ({ context, height, palette }: Sheet) => {
      const placeOf = (column: number) => width * across(view, picture.from_s + (column / picture.columns) * (picture.to_s - picture.from_s));
      context.fillStyle = palette.accent;
      peaks?.forEach((peak, column) => {
        if (peak) context.fillRect(placeOf(column), height, placeOf(column + 1) - placeOf(column), -Math.max(1, (height * peak) / most));
      });
    },
    [view, width, picture, peaks, most],
  );
  return (
    <Track kind="queue" name={<>Ready tasks<small>at most {formatNumber(most)}</small></>}>
      <Canvas width={width} height={40} label="The ready queue over time" draw={draw} />
    </Track>
  );
}

/** One thread's stacks, with the outermost frame on top. */
export function CallsTrack({ view, width, name, picture, highlighted }: TrackProps & { name: string; picture?: Picture; highlighted: string | null }): JSX.Element {
  const palette = usePalette();
  const layer = useMemo(() => picture && layerOf(picture, picture.pixels, { top: 0, perRow: 1 }, palette, highlighted), [picture, palette, highlighted]);
  const rows = Math.max(layer?.box.bottom ?? 0, 3);
  const draw = useCallback(
    (sheet: Sheet) => {
      if (!layer) return;
      const stacks = { ...view, top: 0, bottom: rows };
      paintLayer(sheet, stacks, layer);
      paintGaps(sheet, stacks);
      paintNames(sheet, stacks, layer);
    },
    [layer, view, rows],
  );
  return (
    <Track kind="calls" name={<>Calls on<small class="clip" title={visible(name)}>{visible(name)}</small></>}>
      <Canvas width={width} height={rows * (rows > 20 ? 14 : 18)} label={`The calls on ${visible(name)}`} draw={draw} />
    </Track>
  );
}
