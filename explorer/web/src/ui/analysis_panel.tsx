// Any analysis, as the command line has it: its conclusion, figure, tables, notes and command.
import type { JSX } from 'preact';

import { visible } from '../core/format';
import { runHref } from '../core/links';
import { useAnalysis } from '../core/load';
import type { Result, Row, Table } from '../core/result';
import { href, type Params, queryString } from '../core/router';
import { useTrial } from '../core/trial';
import { Chart } from './chart';
import { columnsOf, useSortParam } from './columns';
import { DownloadButton } from './controls';
import { type PanelProps, ResultPanel } from './panel';
import { DataTable } from './table';

/** The rows as CSV, the figure as files, and the query that gives the rows. */
export function Exports<R>({ analysis, params, result }: { analysis: string; params: Params; result?: Result<R> }): JSX.Element | null {
  if (!result?.rows.length) return null;
  return (
    <>
      <a class="button quiet small" href={href('sql', { q: result.query })}>
        Open in SQL
      </a>
      {['csv', ...(result.has_chart ? ['svg', 'pdf'] : [])].map((ending) => (
        <DownloadButton key={ending} path={`/api/${analysis}.${ending}`} params={params} small>
          {ending.toUpperCase()}
        </DownloadButton>
      ))}
    </>
  );
}

/** A row leads to its rank in the timeline, to its region in the profile, or to its run. */
function rowLinks({ fields }: Table, metric: Params[string], hasTrace: boolean): (row: Row) => string | undefined {
  const isAboutRuns = fields.some(({ key, for_people }) => for_people && ['trial', 'trial_id', 'processors'].includes(key));
  return ({ trial_id: id, event, rank, thread_id: thread }) => {
    if (typeof id !== 'number') return undefined;
    if (hasTrace && typeof rank === 'number') return runHref(id, 'timeline', { rank, thread, event });
    if (typeof event === 'string') return runHref(id, 'profile', { event, metric });
    return isAboutRuns ? runHref(id) : undefined;
  };
}

function Block(props: { lines: readonly string[]; table: Table | null; label: string; index: number; metric: Params[string] }): JSX.Element {
  const { lines, table } = props;
  const text = lines.map(visible).join('\n');
  const hasTrace = useTrial()?.hasTrace ?? false;
  const order = useSortParam(`order${props.index || ''}`);
  return (
    <div class="block">
      {text && (table ? <h3>{text}</h3> : <p class="conclusion">{text}</p>)}
      {table && <DataTable label={text || props.label} rows={table.rows} columns={columnsOf(table)} rowHref={rowLinks(table, props.metric, hasTrace)} height={680} {...order} />}
    </div>
  );
}

const words = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Without the lines that repeat the conclusion, which stands above them. */
function blocksOf(result: Result): NonNullable<Result['blocks']> {
  if (!result.blocks?.length) return [{ lines: [], table: result }];
  const conclusion = words(result.conclusion ?? '');
  return result.blocks.filter(({ lines, table }) => table ?? !conclusion.includes(words(lines.join(' '))));
}

export function AnalysisPanel({ analysis, params, ...panel }: PanelProps & { analysis: string; params: Params; title: string; notesFirst?: boolean }): JSX.Element {
  const load = useAnalysis(analysis, { ...params, _people: true });
  return (
    // The key keeps one question's figure from standing over another's rows.
    <ResultPanel key={`${analysis}?${queryString(params)}`} {...panel} load={load} actions={<Exports analysis={analysis} params={params} result={load.data} />}>
      {(result) => (
        <>
          {result.has_chart && result === load.data && <Chart path={`/api/${analysis}`} params={params} label={`Chart: ${panel.title}`} />}
          {blocksOf(result).map((block, index) => (
            <Block key={index} {...block} label={panel.title} index={index} metric={params.metric} />
          ))}
        </>
      )}
    </ResultPanel>
  );
}
