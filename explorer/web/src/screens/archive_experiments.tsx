import type { JSX } from 'preact';

import { counted, formatChange, formatDate, formatNumber, formatQuantity, visible } from '../core/format';
import { runHref, selectionOf } from '../core/links';
import { type Load, useJson } from '../core/load';
import { href, hrefWith, type Params, pick, useRoute } from '../core/router';
import { usePalette } from '../core/theme';
import type { Column } from '../ui/columns';
import { Command } from '../ui/command';
import { Icon } from '../ui/icon';
import { Loaded, Panel } from '../ui/panel';
import { Legend } from '../ui/plot';
import { DataTable } from '../ui/table';
import { matchesNothing, NoRuns } from './archive_empty';

interface Experiment {
  readonly application: string;
  readonly experiment: string;
  readonly trials: number;
  readonly last_started_at: string;
  readonly last_trial_id: number;
  readonly last_runtime_s: number | null;
  readonly has_trace: boolean;
  readonly processors: readonly number[];
  readonly sparkline: { readonly over: 'runs' | 'processors'; readonly quantity: string; readonly unit: string; readonly values: readonly number[] } | null;
  readonly change: { readonly change: number | null; readonly direction: string | null; readonly started_at: string } | null;
  readonly cause: string | null;
  /** If a setting splits the runs into levels, the sentence that says so. */
  readonly unlike: string | null;
  readonly position: number | null;
  readonly examined: number;
  readonly note: string | null;
  readonly command: string;
}

interface Archive {
  readonly trials: number;
  readonly experiment_count: number;
  readonly applications: readonly { readonly name: string }[];
  readonly experiments: readonly Experiment[];
  readonly command: string;
}

const pageSize = 25;
const rowsInSight = 12;
/** The detector needs three runs on each side. */
const fewestForChange = 6;
const spark = { width: 140, height: 24, margin: 3 };

function Sparkline({ experiment: { sparkline, position, change, unlike, note } }: { experiment: Experiment }): JSX.Element {
  if (!sparkline || sparkline.values.length < 2) return <span class="muted" title={note ?? undefined}>-</span>;
  const { values, quantity, unit, over } = sparkline;
  const [least, most] = [Math.min(...values), Math.max(...values)];
  // At least a tenth of the value fills the height, or noise would look like a change.
  const span = Math.max(most - least, Math.abs(most) / 10) || 1;
  const x = (index: number) => spark.margin + (index * (spark.width - 2 * spark.margin)) / (values.length - 1);
  const y = (value: number) => spark.height / 2 - ((value - (least + most) / 2) / span) * (spark.height - 2 * spark.margin);
  const label = `${quantity} over ${over === 'runs' ? counted(values.length, 'run') : 'processor counts'}: ${formatQuantity(least, unit)} to ${formatQuantity(most, unit)}`;
  return (
    <svg class={`sparkline over-${over}`} width={spark.width} height={spark.height} role="img" aria-label={label}>
      <title>{label}</title>
      <polyline points={values.map((value, index) => `${x(index)},${y(value)}`).join(' ')} />
      {over === 'processors' && values.map((value, index) => <circle key={index} cx={x(index)} cy={y(value)} r={2} />)}
      {position !== null && !unlike && <circle class={change?.direction ?? ''} cx={x(position)} cy={y(values[position] ?? 0)} r={3} />}
    </svg>
  );
}

function LatestChange({ experiment: { change, cause, unlike, sparkline, examined, command }, address }: { experiment: Experiment; address: string }): JSX.Element {
  if (unlike) {
    return (
      <span class="muted" title={visible(unlike)}>
        The runs differ in their settings
      </span>
    );
  }
  if (!change) {
    const compared = sparkline?.over === 'runs' ? sparkline.values.length : 0;
    return (
      <span class="muted" title={command}>
        {compared >= fewestForChange ? `None found in ${counted(examined, 'run')}` : compared > 1 ? 'Too few runs to tell' : '-'}
      </span>
    );
  }
  return (
    <a class="latest" href={address} title={command} tabIndex={-1}>
      <strong class={`badge ${change.direction ?? ''}`}>{change.direction === 'hidden' ? 'offset' : formatChange(change.change ?? NaN)}</strong>
      <span class="clip">
        {formatDate(change.started_at, { minutes: false })} {visible(cause ?? '')}
      </span>
    </a>
  );
}

/** One run opens as a run, and runs on several processor counts as a study. */
function addressOf({ trials, last_trial_id, application, experiment, sparkline }: Experiment, filters: Params): string {
  return trials === 1 ? runHref(last_trial_id) : href(sparkline?.over === 'processors' ? 'study' : 'history', { trials: selectionOf(application, experiment), ...filters });
}

function columnsFor(filters: Params): Column<Experiment>[] {
  const link = (address: string, text: string, title: string) => <a class="plain" href={address} title={title} tabIndex={-1}>{text}</a>;
  const range = (counts: readonly number[]) => [...new Set([counts[0], counts.at(-1)])].map((count) => formatNumber(count ?? NaN)).join(' to ');
  return [
    {
      key: 'application',
      title: 'Application',
      kind: 'text',
      text: (row) => visible(row.application),
      render: (row) => link(hrefWith({ trials: selectionOf(row.application), offset: null }), visible(row.application), 'Only this application'),
    },
    { key: 'experiment', title: 'Experiment', kind: 'name', text: (row) => visible(row.experiment) },
    {
      key: 'trials',
      title: 'Runs',
      kind: 'number',
      text: (row) => formatNumber(row.trials),
      render: (row) => link(hrefWith({ view: 'runs', trials: selectionOf(row.application, row.experiment), offset: null }), formatNumber(row.trials), 'List the runs'),
    },
    { key: 'processors', title: 'Processors', kind: 'number', text: (row) => range(row.processors) },
    { key: 'trace', title: 'Trace', kind: 'text', text: (row) => (row.has_trace ? 'yes' : '') },
    { key: 'last', title: 'Last run', kind: 'text', text: (row) => formatDate(row.last_started_at, { minutes: false }) },
    { key: 'time', title: 'Run time', kind: 'number', text: (row) => formatQuantity(row.last_runtime_s ?? NaN, 's') },
    { key: 'trend', title: 'Trend', width: spark.width + 26, text: () => '', render: (row) => <Sparkline experiment={row} /> },
    {
      key: 'change',
      title: 'Latest change',
      kind: 'name',
      text: () => '',
      width: 200,
      render: (row) => <LatestChange experiment={row} address={href('history', { trials: selectionOf(row.application, row.experiment), ...filters })} />,
    },
  ];
}

function Pager({ offset, count }: { offset: number; count: number }): JSX.Element | null {
  if (offset === 0 && count <= pageSize) return null;
  return (
    <>
      <span class="muted">
        {offset + 1} to {Math.min(offset + pageSize, count)}
      </span>
      {offset > 0 && (
        <a class="button small" href={hrefWith({ offset: Math.max(0, offset - pageSize) || null })}>
          <Icon name="left" /> Newer
        </a>
      )}
      {offset + pageSize < count && (
        <a class="button small" href={hrefWith({ offset: offset + pageSize })}>
          Older <Icon name="right" />
        </a>
      )}
    </>
  );
}

/** Each experiment costs a search for changes, so the rows that are in sight come first, and the others after them. */
function useArchive(query: Params, offset: number): Load<Archive> {
  const first = useJson<Archive>('/page/archive', { ...query, offset, limit: rowsInSight });
  const hasMore = first.data && first.data.experiment_count > offset + rowsInSight;
  const rest = useJson<Archive>('/page/archive', hasMore ? { ...query, offset: offset + rowsInSight, limit: pageSize - rowsInSight } : null);
  if (!first.data) return first;
  // An import between the two requests moves the rows down.
  const rows = new Map([...first.data.experiments, ...(rest.data?.experiments ?? [])].map((row) => [selectionOf(row.application, row.experiment), row]));
  return { ...rest, data: { ...first.data, experiments: [...rows.values()] } };
}

export function Experiments(): JSX.Element {
  const { params } = useRoute();
  const filters = pick(params, ['tag', 'since', 'until']);
  const offset = Number(params.get('offset'));
  const load = useArchive({ ...filters, ...pick(params, ['trials', 'search']) }, offset);
  const { data } = load;
  const { accent, muted } = usePalette();
  const trends = [{ label: 'Run time, run after run', colour: accent, mark: 'line' }, { label: 'Run time over processor counts', colour: muted, mark: 'dot' }] as const;
  const hint = data?.trials ? `${counted(data.trials, 'run')} in ${counted(data.experiment_count, 'experiment')} of ${counted(data.applications.length, 'application')}, the most recently run first` : '';
  return (
    <Panel title="Experiments" hint={hint} actions={data && <Pager offset={offset} count={data.experiment_count} />}>
      {matchesNothing(load) ? (
        <NoRuns />
      ) : (
        <Loaded load={load}>
          {({ experiments, command }) => (
            <>
              {experiments.length === 0 ? <NoRuns /> : <DataTable label="Experiments" rows={experiments} columns={columnsFor(filters)} rowHref={(row) => addressOf(row, filters)} rowHeight={36} height="none" />}
              {experiments.length > 0 && <Legend entries={trends} />}
              <Command command={command} />
            </>
          )}
        </Loaded>
      )}
    </Panel>
  );
}
