// A difference with its confidence interval, as a small drawing in a table's row.
import type { JSX } from 'preact';

import type { Column } from '../ui/columns';

export interface Difference {
  readonly difference: number | null;
  readonly ci_low: number | null;
  readonly ci_high: number | null;
}

/** Which way is better, as `compare` says. Null if that is unknown. */
export type Better = 'lower' | 'higher' | null;
export type Tone = 'worse' | 'better' | 'more' | 'less' | 'noise';

export function toneOf({ difference, ci_low, ci_high }: Difference, better: Better): Tone {
  if (!difference || (ci_low !== null && ci_high !== null && ci_low <= 0 && ci_high >= 0)) return 'noise';
  if (better === null) return difference > 0 ? 'more' : 'less';
  return difference > 0 === (better === 'higher') ? 'better' : 'worse';
}

export function toneTitles(better: Better, hasIntervals: boolean): [Tone, string][] {
  const tones: [Tone, string][] = better ? [['worse', 'Worse in B'], ['better', 'Better in B']] : [['more', 'More in B'], ['less', 'Less in B']];
  return [...tones, ['noise', hasIntervals ? 'The 95% interval includes zero' : 'No difference']];
}

/** Rows of one `scaleOf` share an axis, which includes zero. */
export function intervalColumn<R>(rows: readonly R[], differenceOf: (row: R) => Difference, better: Better, scaleOf: (row: R) => string = () => ''): Column<R> {
  const axes = new Map<string, { low: number; high: number }>();
  for (const row of rows) {
    const { difference, ci_low, ci_high } = differenceOf(row);
    const { low = 0, high = 0 } = axes.get(scaleOf(row)) ?? {};
    axes.set(scaleOf(row), { low: Math.min(low, ci_low ?? difference ?? 0), high: Math.max(high, ci_high ?? difference ?? 0) });
  }
  const render = (row: R): JSX.Element => {
    const values = differenceOf(row);
    const { low = 0, high = 0 } = axes.get(scaleOf(row)) ?? {};
    const percent = (length: number) => `${(100 * length) / (high - low || 1)}%`;
    const span = (from: number, to: number) => ({ left: percent(Math.min(from, to) - low), width: percent(Math.abs(to - from)) });
    return (
      <span class="interval" aria-hidden="true">
        <span class="zero" style={span(0, 0)} />
        <span class="length" data-tone={toneOf(values, better)} style={span(0, values.difference ?? 0)} />
        {values.ci_low !== null && values.ci_high !== null && <span class="whisker" style={span(values.ci_low, values.ci_high)} />}
      </span>
    );
  };
  return { key: 'interval', title: 'B minus A', width: 220, text: () => '', render };
}
