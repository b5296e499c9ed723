import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { useArguments } from '../core/catalogue';
import { counted, formatDate, visible } from '../core/format';
import { runHref } from '../core/links';
import { type Load, useAnalysis } from '../core/load';
import { byName } from '../core/order';
import { fieldOf, type Result } from '../core/result';
import { pick, setParams, useRoute } from '../core/router';
import { Exports } from '../ui/analysis_panel';
import { type Column, columnsOf, useSortParam } from '../ui/columns';
import { Command } from '../ui/command';
import { Select } from '../ui/controls';
import { Conclusion } from '../ui/notes';
import { Options } from '../ui/options';
import { Loaded, Message, Panel, ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { HistoryPlot, type HistoryPlotProps } from './history_plot';
import { type Change, comparisonAcross, type Run } from './history_rows';

const mostPlots = 6;
const mostColours = 12;

/** A plot for each series, those with changes first. Series too short for levels share one, as in the chart. */
function plotsOf(runs: readonly Run[], changes: readonly Change[], chosen: string | null) {
  const valued = runs.filter((run) => run.value !== null);
  const names = [...new Set(valued.map((run) => run.series))].sort(byName);
  const areAlike = valued.every((run) => run.level === null && run.unit === valued[0]?.unit && run.metric === valued[0]?.metric);
  if (!chosen && areAlike && names.length <= mostColours) return { names, plots: valued.length > 0 ? [{ name: '', runs: valued, changes }] : [] };
  const changed = changes.map(({ series }) => series).sort(byName);
  const shown = chosen && names.includes(chosen) ? [chosen] : [...new Set([...changed, ...names])].slice(0, mostPlots);
  const plots = shown.map((name) => ({ name, runs: valued.filter(({ series }) => series === name), changes: changes.filter(({ series }) => series === name) }));
  return { names, plots };
}

function Curves({ result, changes, ...links }: { result: Result<Run>; changes: readonly Change[] } & Pick<HistoryPlotProps, 'runHref' | 'changeHref'>): JSX.Element {
  const chosen = useRoute().params.get('series');
  const { names, plots } = useMemo(() => plotsOf(result.rows, changes, chosen), [result, changes, chosen]);
  if (plots.length === 0) return <Message title="No run has a value" />;
  const all = names.length > mostPlots && plots[0]?.name ? `The first ${mostPlots} of ${names.length}` : 'All';
  return (
    <>
      {names.length > 1 && (
        <div class="toolbar padded">
          <Select label="Series" value={chosen ?? ''} options={[['', all], ...names]} onChange={(series) => setParams({ series })} />
        </div>
      )}
      {plots.map(({ name, ...plot }) => (
        <div key={name} class="block curve">
          {plots.length > 1 && <h3>{visible(name)}</h3>}
          <HistoryPlot {...plot} {...links} quantity={fieldOf(result, 'value').title} height={plots.length > 1 ? 190 : 300} />
        </div>
      ))}
    </>
  );
}

function changeColumns(result: Result<Change>): Column<Change>[] {
  const restyled = (column: Column<Change>): Column<Change> =>
    column.key === 'change' ? { ...column, render: (row) => <span class={row.direction ?? ''}>{column.text(row)}</span> } : column;
  const metadata: Column<Change> = { key: 'metadata', title: 'What else changed', kind: 'name', text: (row) => visible(row.metadata ?? '-') };
  return [...columnsOf(result).filter(({ key }) => key !== 'trial_id').map(restyled), metadata];
}

/** Without changes it is left out: the history's notes say whether there were none, or too few runs to tell. */
function ChangeList({ load, rowHref }: { load: Load<Result<Change>>; rowHref: (change: Change) => string }): JSX.Element | null {
  if (load.data?.rows.length === 0 && !load.data.verdict) return null;
  return (
    <Panel title="Changes" hint="A change opens the comparison of the runs before and after it">
      <Loaded load={load}>
        {(result) => (
          <>
            <Conclusion result={result} />
            {result.rows.length > 0 && <DataTable label="Changes" rows={result.rows} columns={changeColumns(result)} rowHref={rowHref} />}
            <Command command={result.command} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function RunList({ result, rowHref }: { result: Result<Run>; rowHref: (run: Run) => string }): JSX.Element {
  const newestFirst = useMemo(() => [...result.rows].reverse(), [result]);
  const columns = columnsOf(result).map((column) => (column.key === 'outlier' ? { ...column, text: (run: Run) => (run.outlier ? 'yes' : '') } : column));
  return (
    <Panel title="Runs" hint="In reverse order">
      <DataTable label="Runs" rows={newestFirst} columns={columns} rowHref={rowHref} height={400} {...useSortParam()} />
    </Panel>
  );
}

function spanOf(runs: readonly Run[]): string {
  const days = runs.map((run) => formatDate(run.started_at, { minutes: false })).sort();
  return `${counted(runs.length, 'run')}, ${[...new Set([days[0], days.at(-1)])].join(' to ')}. A point opens its run.`;
}

const noChanges: readonly Change[] = [];

export function HistoryScreen(): JSX.Element {
  const { params } = useRoute();
  const given = { ...useArguments('changes'), by: null };
  const byRun = { ...given, by: 'run', fail_above: null };
  const runs = useAnalysis<Run>('changes', byRun);
  const changes = useAnalysis<Change>('changes', { ...given, _people: true });

  const scope = pick(params, ['metric', 'within', 'from', 'to']);
  const event = params.get('event');
  const toRun = ({ trial_id }: Run) => runHref(trial_id, event ? 'profile' : 'run', { ...scope, event });
  const toComparison = (change: Change) => comparisonAcross(change, runs.data?.rows ?? [], { ...scope, ...pick(params, ['better']) });
  return (
    <>
      <Options analysis="changes" main={['metric', 'event', 'group_by', 'since', 'last']} without={['trials', 'by']} />
      <ResultPanel
        title={event ? `History of ${visible(event)}` : 'History'}
        hint={runs.data && spanOf(runs.data.rows)}
        actions={<Exports analysis="changes" params={byRun} result={runs.data} />}
        load={runs}
        empty="No runs"
        notesFirst={runs.data?.rows.some((run, _, [first]) => run.series !== first?.series)}
      >
        {(result) => <Curves result={result} changes={(runs.data && changes.data?.rows) ?? noChanges} runHref={toRun} changeHref={toComparison} />}
      </ResultPanel>
      {runs.data && <ChangeList load={changes} rowHref={toComparison} />}
      {runs.data && <RunList result={runs.data} rowHref={toRun} />}
    </>
  );
}
