// The exact time of each function in the selected area, or else in the view.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { counted, formatPercent, formatQuantity, visible } from '../core/format';
import { useAnalysis } from '../core/load';
import { href, type Params } from '../core/router';
import type { Column } from '../ui/columns';
import { Icon } from '../ui/icon';
import { ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { requestFor, type Viewing, viewParams, windowOf } from './address';
import type { Box, Limits } from './box';
import type { Key, Trace } from './replies';
import { Swatch } from './stack';
import { formatTime } from './times';

interface FunctionRow {
  readonly event: string;
  readonly short_name: string;
  readonly sum_s: number;
  readonly share: number;
}

function columnsWith(keys: readonly Key[] | undefined): Column<FunctionRow>[] {
  const keyOf = new Map(keys?.map((key) => [key.event, key]));
  const name = (row: FunctionRow) => (
    <span title={visible(row.event)}>
      <Swatch of={keyOf.get(row.event)} /> {visible(row.short_name)}
    </span>
  );
  return [
    { key: 'event', title: 'Function', kind: 'name', width: 120, value: (row) => row.short_name, text: (row) => visible(row.short_name), render: name },
    { key: 'sum_s', title: 'Sum', kind: 'number', width: 78, value: (row) => row.sum_s, text: (row) => formatQuantity(row.sum_s, 's') },
    { key: 'share', title: 'Share', kind: 'number', width: 72, value: (row) => row.share, text: (row) => formatPercent(row.share) },
  ];
}

interface AreaProfileProps {
  trace: Trace;
  scope: Params;
  area?: Box;
  viewing: Viewing;
  limits: Limits;
  keys?: readonly Key[];
  highlighted: string | null;
}

export function AreaProfile({ trace, scope, area, viewing: { settled, change }, limits, keys, highlighted }: AreaProfileProps): JSX.Element {
  const box = area ?? settled;
  const load = useAnalysis<FunctionRow>('timeline', { ...requestFor(box, trace, scope), by: 'event', _people: true, _keys: 'event,short_name,sum_s,share' });
  const columns = useMemo(() => columnsWith(keys), [keys]);
  const lanes = box.bottom - box.top;
  const actions = area && (
    <>
      <button type="button" class="button small" onClick={() => change({ ...viewParams(area, limits), area: null })}>
        Zoom to it
      </button>
      <button type="button" class="button quiet small" aria-label="Clear the selection" onClick={() => change({ area: null })}>
        <Icon name="close" />
      </button>
    </>
  );
  return (
    <ResultPanel title={area ? 'Selection' : 'In view'} hint={!area && 'Shift and drag to select an area'} actions={actions} load={load} empty="Nothing ran here">
      {(result) => (
        <>
          <p class="area-extent">
            <span>
              {formatTime(box.from, box)} to {formatTime(box.to, box)}, {lanes === 1 ? visible(trace.threads[box.top]?.name ?? '') : counted(lanes, 'thread')}
            </span>
            <a href={href('profile', { trials: scope.trials, within: scope.within, ...windowOf(box, trace), event: highlighted })} title="The call tree of this time, on all threads">
              Call tree
            </a>
          </p>
          <DataTable
            label="Functions"
            rows={result.rows}
            columns={columns}
            height={340}
            rowHeight={26}
            isSelected={(row) => row.event === highlighted}
            onActivate={(row) => change({ event: row.event !== highlighted && row.event !== '<no activity>' && row.event })}
          />
        </>
      )}
    </ResultPanel>
  );
}
