// The lanes, and the pictures that they are drawn from.
import type { JSX } from 'preact';
import { useCallback, useMemo } from 'preact/hooks';

import type { Params } from '../core/router';
import { usePalette } from '../core/theme';
import { requestFor } from './address';
import { type Arrow, paintArrows } from './arrows';
import type { Box } from './box';
import { Canvas } from './canvas';
import { type Paced, usePaced } from './paced';
import { type Layer, layerOf, paintGaps, paintLayer, paintNames, type Sheet } from './paint';
import { laneOf, type LanesPicture, type Trace } from './replies';

export interface Pictures {
  /** Of the whole trace. It fills in what a gesture uncovers. */
  readonly overview: Paced<LanesPicture>;
  readonly inView: Paced<LanesPicture>;
  /** Of the time under the highlighted function. */
  readonly under: Paced<LanesPicture>;
}

export function usePictures(trace: Trace, scope: Params, view: Box, whole: Box, size: { width: number; height: number }, highlighted: string | null): Pictures {
  const asking = (box: Box, more?: Params): Params | null => {
    // As in a chart, thin lanes get wider pixels.
    const columns = Math.min(4096, Math.ceil(size.width / (box.bottom - box.top > 256 ? 2 : 1)));
    return columns > 0 ? { ...requestFor(box, trace, scope), ...more, columns, rows: size.height } : null;
  };
  const isWhole = view.from === 0 && view.to === whole.to && view.bottom - view.top === whole.bottom;
  const overview = usePaced<LanesPicture>('lanes', asking(whole));
  const zoomed = usePaced<LanesPicture>('lanes', isWhole ? null : asking(view));
  const under = usePaced<LanesPicture>('lanes', highlighted && !scope.within ? asking(view, { within: highlighted }) : null);
  return { overview, inView: isWhole ? overview : zoomed, under };
}

function useLayer(trace: Trace, picture: LanesPicture | undefined, highlighted: string | null): Layer | undefined {
  const palette = usePalette();
  return useMemo(
    () => picture && layerOf(picture, picture.pixels, { top: laneOf(trace, picture.first_thread_id), perRow: picture.threads_per_row }, palette, highlighted),
    [trace, picture, palette, highlighted],
  );
}

interface LanesProps {
  trace: Trace;
  view: Box;
  width: number;
  height: number;
  pictures: Pictures;
  arrows: readonly Arrow[];
  highlighted: string | null;
}

export function Lanes({ trace, view, width, height, pictures, arrows, highlighted }: LanesProps): JSX.Element {
  const fading = pictures.under.error ? null : highlighted;
  const overview = useLayer(trace, pictures.overview.latest, fading);
  const zoomed = useLayer(trace, pictures.inView === pictures.overview ? undefined : pictures.inView.latest, fading);
  const under = useLayer(trace, fading ? pictures.under.latest : undefined, null);
  const draw = useCallback(
    (sheet: Sheet) => {
      for (const layer of [overview, zoomed]) if (layer) paintLayer(sheet, view, layer);
      const sharpest = zoomed ?? overview;
      if (sharpest) paintNames(sheet, view, sharpest);
      if (under) {
        paintLayer(sheet, view, under, { over: true });
        paintNames(sheet, view, under);
      }
      paintGaps(sheet, view);
      paintArrows(sheet, arrows);
    },
    [view, overview, zoomed, under, arrows],
  );
  return <Canvas width={width} height={height} label="What each thread did over time" draw={draw} />;
}
