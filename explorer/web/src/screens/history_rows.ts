// The rows of `changes`, and where a change leads.
import { formatChange, visible } from '../core/format';
import { idsSelection } from '../core/links';
import { href, type Params } from '../core/router';

export interface Run {
  readonly trial_id: number;
  readonly trial: string;
  readonly started_at: string;
  readonly order_value: string | number | null;
  readonly series: string;
  readonly value: number | null;
  readonly metric: string;
  readonly unit: string | null;
  readonly level: number | null;
  readonly outlier: number;
}

export interface Change {
  /** The first run after it. */
  readonly trial_id: number;
  readonly series: string;
  readonly change: number | null;
  readonly direction: 'worse' | 'better' | 'hidden' | null;
  readonly cause: string | null;
  readonly metadata: string | null;
  readonly runs_before: number;
  readonly runs_after: number;
}

/** As many as the detector reads to explain a change. */
const runsASide = 12;

/** The comparison of the runs on either side, within their levels and without the outliers. */
export function comparisonAcross(change: Change, runs: readonly Run[], scope: Params): string {
  const series = runs.filter((run) => run.series === change.series && run.value !== null);
  const step = series.findIndex((run) => run.trial_id === change.trial_id);
  const usual = (side: Run[]) => side.filter((run) => !run.outlier).map((run) => run.trial_id);
  const a = usual(series.slice(Math.max(0, step - change.runs_before), step)).slice(-runsASide);
  const b = usual(series.slice(step, step + change.runs_after)).slice(0, runsASide);
  return href('compare', { a: idsSelection(a), b: idsSelection(b), ...scope });
}

export function changeLabel({ change, direction, cause }: Change): string {
  const name = visible(cause ?? '');
  return direction === 'hidden' ? `${name}, offset` : `${formatChange(change ?? NaN)} ${name}`.trim();
}
