// What the profile shows of the chosen region.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { formatValue, visible } from '../core/format';
import { selectionOf } from '../core/links';
import { useAnalysis } from '../core/load';
import { fieldOf, type Result } from '../core/result';
import { href, hrefWith, useRoute } from '../core/router';
import { columnsOf } from '../ui/columns';
import { Icon } from '../ui/icon';
import { Panel, ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { Tabs } from '../ui/tabs';
import { ProcessorsOnly, withoutNodes } from './controls';
import { historyKeys, RegionHistory, type RunValue } from './history';
import { withBar } from './regions';
import { measure, rules, type Scope, useParams } from './scope';
import { threadKeys, type ThreadValue, ThreadValues } from './threads';

interface Neighbour {
  readonly relation: 'region' | 'caller' | 'callee';
  readonly event: string;
  readonly label: string;
  readonly inclusive: number | null;
  readonly exclusive: number | null;
}

const regionHref = (event: string | null) => hrefWith({ event, node: null, context: null });

function Neighbours({ result, relation }: { result: Result<Neighbour>; relation: 'caller' | 'callee' }): JSX.Element {
  const rows = useMemo(() => result.rows.filter((row) => row.relation === relation), [result, relation]);
  if (rows.length === 0) return <p class="caption">{relation === 'caller' ? 'No caller was recorded.' : 'No callee was recorded.'}</p>;
  const title = relation === 'caller' ? 'Callers' : 'Callees';
  const columns = columnsOf(result, ['label', 'share', 'inclusive']).map((column) => (column.key === 'label' ? { ...column, title, width: 120 } : column.key === 'share' ? withBar(column) : { ...column, width: 88 }));
  return <DataTable label={title} rows={rows} columns={columns} rowHref={(row) => regionHref(row.event)} height={176} rowHeight={26} />;
}

function Calls({ result }: { result: Result<Neighbour> }): JSX.Element {
  const total = (key: 'inclusive' | 'exclusive') => formatValue(result.rows[0]?.[key], fieldOf(result, key));
  return (
    <>
      <p class="caption">
        Over all threads, {total('inclusive')} inclusive and {total('exclusive')} exclusive.
      </p>
      <Neighbours result={result} relation="caller" />
      <Neighbours result={result} relation="callee" />
    </>
  );
}

/** `event` is whatever `threads` takes: a region, a calling context, or the id of either. */
export function RegionPanels({ scope, event }: { scope: Scope; event: string }): JSX.Element {
  const { trial, isFixed } = scope;
  const { params } = useRoute();
  const context = isFixed ? null : params.get('context');
  const measured = useParams(...measure);
  const ofRun = { trials: trial && `@${trial.id}`, ...measured, ...useParams('samples', 'processors') };
  const [detail, ownRules] = [useParams('loops', 'lines'), useParams(...rules)];
  const askedCost = params.get('cost');

  const threads = useAnalysis<ThreadValue>('threads', trial ? { ...ofRun, ...(context && detail), event: context ?? event, cost: askedCost, _keys: threadKeys } : null);
  const first = threads.data?.rows[0];
  const lastName = first?.event?.split(' => ').at(-1);
  const region = /^\d+$| => /.test(event) && !threads.error ? lastName : event;
  const calls = useAnalysis<Neighbour>('calls', trial && region ? { ...ofRun, ...ownRules, event: region } : null);

  // A short name may stand for another region in another run.
  const fullName = calls.data?.rows[0]?.event ?? (context ? undefined : lastName) ?? region;
  const cost = askedCost ?? first?.cost ?? (threads.error ? 'exclusive' : undefined);
  const followed = { trials: trial && selectionOf(trial.application, trial.experiment), ...measured, event: fullName, inclusive: cost === 'inclusive' };
  const hasHistory = !isFixed && !params.has('samples');
  const history = useAnalysis<RunValue>('history', hasHistory && trial && fullName && cost && !calls.loading ? { ...followed, _keys: historyKeys } : null);

  const label = calls.data?.rows[0]?.label ?? (calls.loading ? '' : (region ?? ''));
  const toTimeline = ({ rank, thread }: ThreadValue) => href('timeline', { trials: ofRun.trials, event: fullName, rank, thread });
  const leadsOn = !isFixed && trial?.hasTrace;
  const costs = (['exclusive', 'inclusive'] as const).map((id) => ({ id, label: id === 'exclusive' ? 'Exclusive' : 'Inclusive', href: hrefWith({ cost: id }) }));

  return (
    <aside class="stack region" aria-label="The chosen region">
      <Panel class="region-head">
        <div class="region-name">
          <h2 title={visible(event)}>{visible(label || event)}</h2>
          <a class="button quiet small" href={regionHref(null)} aria-label="Close the region" title="Close">
            <Icon name="close" />
          </a>
        </div>
        {scope.ofRepeats && trial && <p class="muted">In the newest run, {visible(trial.name)}</p>}
        {!isFixed && (
          <div class="toolbar">
            <Tabs segments label="Cost" tabs={costs} current={cost ?? ''} />
            <span class="spacer" />
            <a href={hrefWith({ ...withoutNodes, within: region, context: null })} title="Counts only the time under this region">
              Look within it
            </a>
          </div>
        )}
        {!isFixed && (params.get('view') ?? 'table') === 'table' && <ProcessorsOnly trial={trial} />}
      </Panel>
      <ResultPanel
        title="On every thread"
        hint={context ? 'In this context' : leadsOn && 'A thread opens in the timeline'}
        actions={context && <a href={hrefWith({ context: null })}>Over all callers</a>}
        load={threads}
      >
        {(result) => <ThreadValues result={result} linkOf={leadsOn ? toTimeline : undefined} />}
      </ResultPanel>
      <ResultPanel title="Callers and callees" load={calls}>
        {(result) => <Calls result={result} />}
      </ResultPanel>
      {hasHistory && trial && (
        <ResultPanel title="History" actions={<a href={href('history', followed)}>Open with its changes</a>} load={threads.loading || calls.loading ? { loading: true } : history}>
          {(result) => <RegionHistory result={result} trialId={trial.id} linkOf={(run) => hrefWith({ ...withoutNodes, context: null, trials: `@${run.trial_id}`, last: null })} />}
        </ResultPanel>
      )}
    </aside>
  );
}
