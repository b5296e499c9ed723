// Every run, with a box for each side of a comparison.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { counted, visible } from '../core/format';
import { filterNames, idsSelection, runHref } from '../core/links';
import { useAnalysis } from '../core/load';
import type { Result } from '../core/result';
import { href, hrefWith, pick, setParams, useRoute } from '../core/router';
import { type Column, columnsOf, useSortParam } from '../ui/columns';
import { Panel, ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { matchesNothing, NoRuns } from './archive_empty';

interface ListedRun {
  readonly trial_id: number;
  readonly application: string;
  readonly experiment: string;
  readonly trial: string;
}

type Side = 'a' | 'b';

function useSides(): { sides: Record<Side, number[]>; toggle: (side: Side, id: number) => void } {
  const { params } = useRoute();
  const idsOf = (side: Side) => params.get(side)?.match(/\d+/g)?.map(Number) ?? [];
  const sides = { a: idsOf('a'), b: idsOf('b') };
  const toggle = (side: Side, id: number) => {
    const after = (which: Side) => idsSelection([...sides[which].filter((other) => other !== id), ...(which === side && !sides[side].includes(id) ? [id] : [])]);
    setParams({ a: after('a'), b: after('b') }, { replace: true });
  };
  return { sides, toggle };
}

function Choice(): JSX.Element {
  const { a, b } = useSides().sides;
  if (a.length + b.length === 0) return <span class="muted">To compare runs, tick A for the baseline and B for the others</span>;
  return (
    <>
      <span class="muted" aria-live="polite">
        A: {counted(a.length, 'run')}, B: {counted(b.length, 'run')}
      </span>
      <a class="button quiet" href={hrefWith({ a: null, b: null })}>
        Clear
      </a>
      {a.length > 0 && b.length > 0 ? (
        <a class="button primary" href={href('compare', { a: idsSelection(a), b: idsSelection(b) })}>
          Compare B with A
        </a>
      ) : (
        <button type="button" class="button" disabled>
          Tick a run under {a.length > 0 ? 'B' : 'A'}
        </button>
      )}
    </>
  );
}

function RunTable({ result, rows }: { result: Result<ListedRun>; rows: readonly ListedRun[] }): JSX.Element {
  const { sides, toggle } = useSides();
  const box = (side: Side): Column<ListedRun> => ({
    key: side,
    title: side.toUpperCase(),
    width: 40,
    text: () => '',
    render: ({ trial_id: id, trial }) => (
      <input type="checkbox" tabIndex={-1} aria-label={`${visible(trial)} on side ${side.toUpperCase()}`} checked={sides[side].includes(id)} onChange={() => toggle(side, id)} />
    ),
  });
  // The table makes a link of the first name, which is to be the run's.
  const columns = columnsOf(result).map((column) => (['application', 'experiment'].includes(column.key) ? { ...column, kind: 'text' as const } : column));
  const onRowKey = ({ key, ctrlKey, metaKey }: KeyboardEvent, run: ListedRun) => {
    if ((key !== 'a' && key !== 'b') || ctrlKey || metaKey) return false;
    toggle(key, run.trial_id);
    return true;
  };
  return <DataTable label="Runs" rows={rows} columns={[box('a'), box('b'), ...columns]} rowHref={({ trial_id }) => runHref(trial_id)} onRowKey={onRowKey} height="max(300px, 100vh - 270px)" {...useSortParam()} />;
}

export function Runs(): JSX.Element {
  const { params } = useRoute();
  const load = useAnalysis<ListedRun>('list', pick(params, ['trials', ...filterNames]));
  const search = params.get('search') ?? '';
  const listed = (load.data ?? load.stale)?.rows;
  const rows = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/);
    const matches = (name: string) => words.every((word) => name.includes(word));
    return (listed ?? []).filter((run) => matches(`${run.application}/${run.experiment}/${run.trial}`.toLowerCase())).reverse();
  }, [listed, search]);
  if (matchesNothing(load) || load.data?.rows.length === 0) {
    return (
      <Panel title="Runs">
        <NoRuns />
      </Panel>
    );
  }
  return (
    <ResultPanel title="Runs" hint={load.data && `${counted(rows.length, 'run')}, the newest first`} actions={<Choice />} load={load}>
      {(result) => (rows.length > 0 ? <RunTable result={result} rows={rows} /> : <NoRuns />)}
    </ResultPanel>
  );
}
