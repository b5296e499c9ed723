import 'uplot/dist/uPlot.min.css';

import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';

import { visible } from '../core/format';
import { type Palette, usePalette } from '../core/theme';
import { textWidth, useWidth } from './size';
import { Tooltip } from './tooltip';

export interface PlotProps {
  label: string;
  height: number;
  /** A new array draws the plot anew. */
  data: uPlot.AlignedData;
  /** Axes get the theme's look, and the size that their labels need. */
  options: (palette: Palette) => Pick<uPlot.Options, 'series'> & Partial<uPlot.Options>;
  /** Of the position in `data` under the pointer. */
  tooltip?: (index: number, plot: uPlot) => ComponentChildren;
  /** A click, or Enter after the arrow keys. */
  onPick?: (index: number, plot: uPlot) => void;
}

function themedAxis(axis: uPlot.Axis | undefined, isY: boolean, palette: Palette): uPlot.Axis {
  const font = `12px ${palette.font}`;
  return {
    stroke: palette.muted,
    font,
    labelFont: font,
    labelSize: 20,
    grid: { show: isY, stroke: palette.grid, width: 1 },
    ticks: { show: !isY, stroke: palette.other, width: 1, size: 4 },
    border: { show: !isY, stroke: palette.other, width: 1 },
    size: (_, labels: string[] | null) => (isY ? Math.ceil(Math.max(24, ...(labels ?? []).map((label) => textWidth(label ?? '', font)))) + 12 : 30),
    ...axis,
  };
}

export function Plot(props: PlotProps): JSX.Element {
  const { data, height } = props;
  const palette = usePalette();
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const width = useWidth(box);
  const [pointed, setPointed] = useState<{ index: number; x: number; y: number; data: uPlot.AlignedData }>();

  useLayoutEffect(() => {
    if (!box.current || width === 0) return undefined;
    const options = props.options(palette);
    const setCursor = ({ cursor: { idx, left = 0, top = 0 }, over }: uPlot) => {
      const { x, y } = over.getBoundingClientRect();
      setPointed(idx == null || left < 0 ? undefined : { index: idx, x: x + left, y: y + top, data });
    };
    const made = new uPlot(
      {
        legend: { show: false },
        padding: [12, 24, 0, 4],
        ...options,
        width,
        height,
        cursor: { y: false, drag: { x: false, y: false }, ...options.cursor },
        axes: [0, 1].map((index) => themedAxis(options.axes?.[index], index === 1, palette)),
        plugins: [...(options.plugins ?? []), { hooks: { setCursor } }],
      },
      data,
      box.current,
    );
    plot.current = made;
    return () => made.destroy();
  }, [data, palette, width, height]);

  const shown = pointed?.data === data ? pointed : undefined;
  const pick = () => {
    const index = plot.current?.cursor.idx;
    if (plot.current && index != null) props.onPick?.(index, plot.current);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const drawn = plot.current;
    const step = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === 'Enter') pick();
    if (!drawn || !step || event.altKey) return;
    event.preventDefault();
    const index = Math.max(0, Math.min((shown?.index ?? -1) + step, data[0].length - 1));
    const value = data.slice(1).map((values) => values[index]).find((candidate) => candidate != null);
    drawn.setCursor({ left: Math.max(0, drawn.valToPos(data[0][index] ?? 0, 'x')), top: value == null ? 0 : drawn.valToPos(value, 'y') });
  };
  const tip = shown && plot.current && props.tooltip?.(shown.index, plot.current);

  return (
    <div class={props.onPick ? 'plot leads' : 'plot'}>
      <div ref={box} style={{ height }} role="application" aria-label={props.label} tabIndex={0} onClick={pick} onKeyDown={onKeyDown} onBlur={() => plot.current?.setCursor({ left: -10, top: -10 })} />
      {tip && <Tooltip x={shown.x} y={shown.y}>{tip}</Tooltip>}
    </div>
  );
}

export interface LegendEntry {
  readonly label: string;
  readonly colour: string;
  readonly mark?: 'box' | 'dot' | 'ring' | 'line' | 'dashes';
}

export function Legend({ entries }: { entries: readonly LegendEntry[] }): JSX.Element {
  return (
    <ul class="legend">
      {entries.map(({ label, colour, mark = 'box' }) => (
        <li key={label}>
          <span class={`swatch ${mark}`} style={{ color: colour }} />
          {visible(label)}
        </li>
      ))}
    </ul>
  );
}
