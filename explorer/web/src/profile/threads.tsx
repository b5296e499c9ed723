// A region's value on every thread.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import uPlot from 'uplot';

import { formatValue, visible } from '../core/format';
import { fieldOf, type Result } from '../core/result';
import { navigate } from '../core/router';
import { mix, type Palette } from '../core/theme';
import { columnsOf, useSortParam } from '../ui/columns';
import { Plot } from '../ui/plot';
import { DataTable } from '../ui/table';
import { Facts } from '../ui/tooltip';

export interface ThreadValue {
  /** A report leaves it out. */
  readonly event?: string;
  readonly cost: 'exclusive' | 'inclusive';
  readonly thread: string;
  readonly rank: number;
  readonly exclusive: number | null;
  readonly inclusive: number | null;
  readonly from_mean: number | null;
}

export const threadKeys = 'event,cost,thread,rank,exclusive,inclusive,from_mean';

/** More are drawn as an outline, which keeps the highest and lowest of each pixel. */
const mostBars = 300;

/** Ticks stand at the first threads of ranks, or within one rank at its threads. */
function threadAxis(rows: readonly ThreadValue[]): uPlot.Axis {
  const hasRanks = rows.some(({ rank }) => rank !== rows[0]?.rank);
  const starts = [...rows.keys()].filter((index) => !hasRanks || rows[index]?.rank !== rows[index - 1]?.rank);
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(starts.length / 8)));
  return {
    label: hasRanks ? 'Rank' : 'Thread',
    labelSize: 14,
    size: 26,
    splits: () => starts.filter((_, at) => at % step === 0),
    values: (_, splits) => splits.map((index) => String(hasRanks ? rows[index]?.rank : index)),
  };
}

/** With `linkOf`, a bar and a row lead there. */
export function ThreadValues({ result, linkOf }: { result: Result<ThreadValue>; linkOf?: (row: ThreadValue) => string }): JSX.Element {
  const { rows } = result;
  const cost = rows[0]?.cost ?? 'exclusive';
  const field = fieldOf(result, cost);
  const data = useMemo<uPlot.AlignedData>(() => [[...rows.keys()], rows.map((row) => row[cost])], [rows]);
  const sorting = useSortParam('thread_sort', { key: cost, descending: true });

  const options = ({ accent, paper }: Palette) => ({
    padding: [12, 12, 0, 4] as uPlot.Padding,
    cursor: { points: { show: false } },
    scales: {
      x: { time: false, range: [-0.5, rows.length - 0.5] as uPlot.Range.MinMax },
      y: { range: (_: uPlot, least: number, most: number): uPlot.Range.MinMax => [Math.min(0, least), most > 0 ? most * 1.05 : 1] },
    },
    axes: [threadAxis(rows), { space: 28, values: (_: uPlot, splits: number[]) => splits.map((value) => formatValue(value, field)) }],
    series: [
      {},
      rows.length > mostBars
        ? { stroke: accent, fill: mix(accent, paper, 0.6), points: { show: false } }
        : { fill: accent, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [rows.length > 64 ? 1 : 0.8, 48] }) },
    ],
  });
  const tooltip = (index: number) => {
    const row = rows[index];
    if (!row) return null;
    return (
      <>
        <strong>{visible(row.thread)}</strong>
        <Facts facts={columnsOf(result, [cost, 'from_mean']).map(({ title, text }) => [title, text(row)])} />
      </>
    );
  };
  const onPick = linkOf && ((index: number) => rows[index] && navigate(linkOf(rows[index])));

  return (
    <>
      {rows.length > 1 && <Plot label="The value on every thread" height={150} data={data} options={options} tooltip={tooltip} onPick={onPick} />}
      <DataTable label="Threads" rows={rows} columns={columnsOf(result, ['thread', cost, 'from_mean'])} {...sorting} rowHref={linkOf} height={150} rowHeight={26} />
    </>
  );
}
