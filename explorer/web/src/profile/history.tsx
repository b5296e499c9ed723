// A region's value in the other runs of its experiment.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type uPlot from 'uplot';

import { formatDate, formatValue, visible } from '../core/format';
import { fieldOf, type Result } from '../core/result';
import { navigate } from '../core/router';
import type { Palette } from '../core/theme';
import { Message } from '../ui/panel';
import { Plot } from '../ui/plot';
import { Facts } from '../ui/tooltip';

export interface RunValue {
  readonly trial_id: number;
  readonly trial: string;
  readonly started_at: string | null;
  readonly series: string;
  readonly value: number | null;
}

export const historyKeys = 'trial_id,trial,started_at,series,value';

/** Only the series of `trialId`, since runs of another size are not its history. */
export function RegionHistory({ result, trialId, linkOf }: { result: Result<RunValue>; trialId: number; linkOf: (run: RunValue) => string }): JSX.Element {
  const field = fieldOf(result, 'value');
  const runs = useMemo(() => {
    const series = result.rows.find((run) => run.trial_id === trialId)?.series;
    return result.rows.filter((run) => run.series === series);
  }, [result, trialId]);
  const data = useMemo<uPlot.AlignedData>(() => [[...runs.keys()], runs.map((run) => run.value), runs.map((run) => (run.trial_id === trialId ? run.value : null))], [runs]);
  if (runs.length < 2) return <Message title="No other run of this size" />;

  const options = ({ accent, ink, paper }: Palette) => ({
    padding: [12, 36, 0, 4] as uPlot.Padding,
    scales: {
      x: { time: false, range: [-0.5, runs.length - 0.5] as uPlot.Range.MinMax },
      y: { range: (_: uPlot, least: number, most: number): uPlot.Range.MinMax => [Math.min(0, least), most > 0 ? most * 1.1 : 1] },
    },
    axes: [
      {
        splits: () => [...new Set([0, Math.floor((runs.length - 1) / 2), runs.length - 1])],
        values: (_: uPlot, splits: number[]) => splits.map((index) => formatDate(runs[index]?.started_at ?? null, { minutes: false })),
      },
      { space: 28, values: (_: uPlot, splits: number[]) => splits.map((value) => formatValue(value, field)) },
    ],
    series: [
      {},
      { stroke: accent, width: 1.25, points: { show: runs.length <= 100, size: 4, fill: accent } },
      { stroke: ink, points: { show: true, size: 9, width: 2, fill: paper } },
    ],
  });
  const tooltip = (index: number) => {
    const run = runs[index];
    if (!run) return null;
    return (
      <>
        <strong>{visible(run.trial)}</strong>
        <Facts facts={[['Started', formatDate(run.started_at)], ['Value', formatValue(run.value, field)]]} />
      </>
    );
  };
  return (
    <>
      <p class="caption">{visible(field.title)}. The ring is this run.</p>
      <Plot label="The region's history" height={150} data={data} options={options} tooltip={tooltip} onPick={(index) => runs[index] && navigate(linkOf(runs[index]))} />
    </>
  );
}
