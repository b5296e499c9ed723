// The flat profile.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { useAnalysis } from '../core/load';
import type { Result } from '../core/result';
import { hrefWith, useRoute } from '../core/router';
import { BarCell, type Column, columnsOf, useSortParam } from '../ui/columns';
import { ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { NoMatch } from './controls';
import type { Scope } from './scope';
import { matcher } from './search';

export const profileHeight = 'max(320px, 100vh - 370px)';

interface Region {
  readonly event: string;
  readonly label: string;
}

export function withBar<R>(column: Column<R>): Column<R> {
  return { ...column, width: 120, render: (row) => <BarCell fraction={Number(column.value?.(row))}>{column.text(row)}</BarCell> };
}

/** Names give way, so that every number stays in view beside a region's panels. */
function fitted<R>(column: Column<R>): Column<R> {
  return column.kind === 'name' ? { ...column, width: 130 } : column.title === 'Share' ? withBar(column) : column;
}

function RegionTable({ result }: { result: Result<Region> }): JSX.Element {
  const { params } = useRoute();
  const [search, event] = [params.get('search') ?? '', params.get('event')];
  const sorting = useSortParam();
  const rows = useMemo(() => result.rows.filter(matcher(search)), [result, search]);
  // Which columns there are depends on the run, so an address names one by its title.
  const columns = useMemo(() => columnsOf(result).map((column) => ({ ...fitted(column), key: column.title.toLowerCase().replace(/\W+/g, '_') })), [result]);
  if (rows.length === 0) return <NoMatch noun="region" search={search} />;
  return (
    <DataTable
      label="Regions"
      rows={rows}
      columns={columns}
      {...sorting}
      height={profileHeight}
      rowHref={(row) => hrefWith({ event: row.event, node: null, context: null })}
      isSelected={(row) => row.event === event || row.label === event}
    />
  );
}

export function RegionsPanel({ scope }: { scope: Scope }): JSX.Element {
  const load = useAnalysis<Region>('top', { ...scope.runs, limit: 0, _people: true, _keys: 'event,label' });
  return (
    <ResultPanel title="Regions" hint="Exclusive cost is a region's own, and inclusive cost adds what it calls." load={load} empty="No region has a value">
      {(result) => <RegionTable result={result} />}
    </ResultPanel>
  );
}
