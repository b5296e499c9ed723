import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type uPlot from 'uplot';

import { formatDate, formatQuantity, tickLabels, visible } from '../core/format';
import { byName } from '../core/order';
import { navigate } from '../core/router';
import { type Palette, seriesColour, usePalette } from '../core/theme';
import { Legend, type LegendEntry, Plot } from '../ui/plot';
import { textWidth } from '../ui/size';
import { Facts } from '../ui/tooltip';
import { type Change, changeLabel, type Run } from './history_rows';

export interface HistoryPlotProps {
  /** With values, in order. Keep it and `changes` the same arrays between draws. */
  runs: readonly Run[];
  changes: readonly Change[];
  quantity: string;
  height: number;
  runHref: (run: Run) => string;
  changeHref: (change: Change) => string;
}

interface Mark {
  readonly change: Change;
  /** From the plot's left edge, in pixels. */
  readonly left: number;
  readonly row: number;
}

const markRows = 3;
const markHeight = 24;
const mostMarkWidth = 220;

/** The runs' dates in seconds, unless they are ordered by something else or share a date. */
function datesOf(runs: readonly Run[]): number[] | undefined {
  const dates = runs.map((run) => Date.parse(run.started_at) / 1000);
  const areApart = dates.every((date, index) => index === 0 || date - (dates[index - 1] ?? 0) >= 60);
  return runs.length > 1 && runs[0]?.order_value === null && areApart ? dates : undefined;
}

const day = 86_400;
const dateSteps = [60, 300, 900, 3600, 3 * 3600, 6 * 3600, ...[1, 2, 7, 14, 28, 56, 91, 182, 364, 728].map((days) => days * day)];
const runSteps = [1, 10, 100, 1000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]);

function xAxis(runs: readonly Run[], isByDate: boolean): uPlot.Axis {
  if (isByDate) {
    const label = (seconds: number, step: number) => formatDate(new Date(seconds * 1000).toISOString(), { minutes: step < day });
    return { space: 120, incrs: dateSteps, values: (_, splits, __, ___, step) => splits.map((seconds) => label(seconds, step)) };
  }
  const label = (run?: Run) => visible(String(run?.order_value ?? run?.trial ?? '')).replace(/^(.{6}).{2,}(.{6})$/u, '$1…$2');
  return { space: 130, incrs: runSteps, values: (_, splits) => splits.map((index) => label(runs[index])) };
}

function colourOf({ direction }: Change, palette: Palette): string {
  return direction === 'worse' || direction === 'better' ? palette[direction] : palette.muted;
}

/** Gives each label the first row with room for it. One that finds none keeps its line, and its row in the table. */
function placed(lines: readonly { change: Change; x: number }[], width: number, font: string): Mark[] {
  const ends = Array<number>(markRows).fill(0);
  return lines.flatMap(({ change, x }) => {
    const size = Math.min(textWidth(changeLabel(change), `600 12px ${font}`) + 22, mostMarkWidth);
    const left = Math.max(0, Math.min(x - size / 2, width - size));
    const row = ends.findIndex((end) => end <= left);
    if (row < 0) return [];
    ends[row] = left + size + 4;
    return [{ change, left, row }];
  });
}

function drawLine({ ctx, bbox }: uPlot, colour: string, width: number, dashes: number[], [x0, y0, x1, y1]: [number, number, number, number]): void {
  ctx.save();
  ctx.translate(bbox.left, bbox.top);
  ctx.scale(devicePixelRatio, devicePixelRatio);
  ctx.strokeStyle = colour;
  ctx.lineWidth = width;
  ctx.setLineDash(dashes);
  ctx.beginPath();
  ctx.moveTo(x0, y0);
  ctx.lineTo(x1, y1);
  ctx.stroke();
  ctx.restore();
}

/** Runs as points, levels as lines, and a link over each change. Several series are told apart by colour. */
export function HistoryPlot({ runs, changes, quantity, height, runHref, changeHref }: HistoryPlotProps): JSX.Element {
  const palette = usePalette();
  const [marks, setMarks] = useState<readonly Mark[]>([]);
  const names = useMemo(() => [...new Set(runs.map((run) => run.series))].sort(byName), [runs]);
  const dates = useMemo(() => datesOf(runs), [runs]);
  const xs = useMemo(() => dates ?? [...runs.keys()], [runs]);
  const data = useMemo((): uPlot.AlignedData => {
    const valuesOf = (wanted: (run: Run) => boolean) => runs.map((run) => (wanted(run) ? run.value : null));
    return [xs, ...names.map((name) => valuesOf((run) => run.series === name && !run.outlier)), valuesOf((run) => run.outlier > 0)];
  }, [runs, changes]);
  const unit = runs[0]?.unit ?? '';

  const drawLevelsAndChanges = (plot: uPlot) => {
    const xOf = (index: number) => plot.valToPos(xs[index] ?? 0, 'x');
    let first = 0;
    runs.forEach(({ level }, index) => {
      if (level === runs[index + 1]?.level) return;
      if (level !== null) drawLine(plot, palette.ink, 1.5, [], [xOf(first), plot.valToPos(level, 'y'), xOf(index), plot.valToPos(level, 'y')]);
      first = index + 1;
    });
    const lines = changes.flatMap((change) => {
      const index = runs.findIndex((run) => run.trial_id === change.trial_id);
      return index > 0 ? [{ change, x: (xOf(index - 1) + xOf(index)) / 2 }] : [];
    });
    const [left, top, bottom] = [plot.bbox.left, plot.bbox.top, plot.bbox.height].map((pixels) => pixels / devicePixelRatio) as [number, number, number];
    for (const { change, x } of lines) drawLine(plot, colourOf(change, palette), 1.25, [5, 4], [x, -top, x, bottom]);
    setMarks(placed(lines.map(({ change, x }) => ({ change, x: left + x })), plot.width, palette.font));
  };
  const size = runs.length > 400 ? 4 : runs.length > 30 ? 7 : 9;
  const points = (stroke: string, fill: string, grown = 0): uPlot.Series => ({ stroke, paths: () => null, points: { show: true, size: size + grown, width: 1.5, stroke, fill } });
  const options = () => ({
    series: [{}, ...names.map((_, index) => points(seriesColour(palette, index), seriesColour(palette, index))), points(palette.worse, palette.paper, 2)],
    scales: {
      x: {
        time: false,
        range: (): uPlot.Range.MinMax => {
          const [low = 0, high = 0] = [xs[0], xs.at(-1)];
          const margin = Math.max((high - low) / 50, 0.5);
          return [low - margin, high + margin];
        },
      },
    },
    axes: [xAxis(runs, dates !== undefined), { label: quantity, values: (_: uPlot, splits: number[]) => tickLabels(splits, unit) }],
    cursor: { points: { size: size + 5 } },
    hooks: { draw: [drawLevelsAndChanges] },
  });
  const tooltip = (index: number) => {
    const run = runs[index];
    if (!run) return null;
    const facts: [string, string][] = [[quantity, formatQuantity(run.value ?? NaN, unit) + (run.outlier ? ', an outlier' : '')]];
    if (run.level !== null) facts.push(['Level', formatQuantity(run.level, unit)]);
    if (names.length > 1) facts.push(['Series', visible(run.series)]);
    return (
      <>
        <strong>{visible(run.trial)}</strong> <span class="muted">@{run.trial_id}</span>
        <Facts facts={[...facts, ['Started', formatDate(run.started_at)]]} />
      </>
    );
  };

  const legend: LegendEntry[] = names.map((name, index) => ({ label: names.length > 1 ? name : 'Run', colour: seriesColour(palette, index), mark: 'dot' }));
  if (runs.some((run) => run.level !== null)) legend.push({ label: 'Level', colour: palette.ink, mark: 'line' });
  if (runs.some((run) => run.outlier)) legend.push({ label: 'Outlier', colour: palette.worse, mark: 'ring' });
  if (changes.length > 0) legend.push({ label: 'Change', colour: palette.muted, mark: 'dashes' });
  return (
    <>
      <div class="marks" style={{ height: Math.max(0, ...marks.map(({ row }) => row + 1)) * markHeight }}>
        {marks.map(({ change, left, row }) => (
          <a key={change.trial_id} class={`badge ${change.direction ?? ''}`} style={{ left, bottom: row * markHeight, maxWidth: mostMarkWidth }} href={changeHref(change)} title="Compare the runs before and after">
            <span class="clip">{changeLabel(change)}</span>
          </a>
        ))}
      </div>
      <Plot label={`${quantity}, run after run. Arrow keys choose a run, and Enter opens it.`} height={height} data={data} options={options} tooltip={tooltip} onPick={(index) => runs[index] && navigate(runHref(runs[index]))} />
      <Legend entries={legend} />
    </>
  );
}
