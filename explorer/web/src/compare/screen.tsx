import '../profile/profile.css';
import './compare.css';

import type { JSX } from 'preact';

import { useAnalysis } from '../core/load';
import { href, hrefWith, type Params, useRoute } from '../core/router';
import { askAnew, Limits, MetricAndFocus, NameSearch, withoutNodes } from '../profile/controls';
import { measure, useParams } from '../profile/scope';
import { columnsOf } from '../ui/columns';
import { DownloadButton, TextField } from '../ui/controls';
import { Page } from '../ui/page';
import { Message, Panel, ResultPanel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { Tabs } from '../ui/tabs';
import { ContextsPanel, RegionsPanel, withoutRepeats } from './differences';
import { type Better, type Difference, intervalColumn } from './interval';
import { type ProfileLink, profileLink, sideFilters, Sides, useNewest } from './sides';

interface Total extends Difference {
  readonly unit: string | null;
  readonly better: Better;
}

const views = [
  { id: 'regions', label: 'Regions' },
  { id: 'tree', label: 'Tree' },
  { id: 'flame', label: 'Flame graph' },
] as const;

function Comparison({ question, linkOf }: { question: Params; linkOf: ProfileLink }): JSX.Element {
  const { params } = useRoute();
  const totals = useAnalysis<Total>('compare', { ...question, by: 'total', _people: true });
  const metadata = useAnalysis('compare', { ...question, by: 'metadata' });
  const summary = totals.data ?? totals.stale;
  const better = summary?.rows[0]?.better ?? null;
  const said = summary?.notes ?? [];

  // Call trees are not compared by group.
  const isGrouped = params.has('pair_by') || params.has('group_by');
  const view = (!isGrouped && views.find(({ id }) => id === params.get('view'))?.id) || 'regions';
  const tabs = !isGrouped && <Tabs segments label="View" current={view} tabs={views.map((tab) => ({ ...tab, href: hrefWith({ ...withoutNodes, sort: null, view: tab.id === 'regions' ? null : tab.id }) }))} />;
  const shared = { question, better, said, linkOf, tabs };

  return (
    <>
      <ResultPanel class="totals" load={totals}>
        {(result) => {
          // Beside another metric, the run time is always better lower, and so gets no drawing.
          const drawn = intervalColumn(result.rows, (row) => row, better, (row) => row.unit ?? '');
          const render = (row: Total) => row.unit === result.rows[0]?.unit && drawn.render?.(row);
          return <DataTable label="Totals" rows={result.rows} columns={[...columnsOf(result), { ...drawn, render }]} height={280} />;
        }}
      </ResultPanel>
      {summary && (
        <>
          {view === 'regions' ? <RegionsPanel {...shared} /> : <ContextsPanel {...shared} asFlames={view === 'flame'} />}
          <ResultPanel title="Tags and metadata that differ" hint="Most of what varies from run to run anyway is left out." load={withoutRepeats(metadata, said)} empty="None to show">
            {(result) => <DataTable label="Tags and metadata" rows={result.rows} columns={columnsOf(result)} height={400} />}
          </ResultPanel>
        </>
      )}
    </>
  );
}

export function CompareScreen(): JSX.Element {
  const { params } = useRoute();
  const question = useParams('a', 'b', ...sideFilters, ...measure, 'pair_by', 'group_by', 'better');
  const newest = { a: useNewest('a'), b: useNewest('b') };
  const isAsked = params.has('a') && params.has('b');
  // A report takes one set of filters for both sides.
  const { a, b, better, ...rest } = question;
  const hasReport = isAsked && !better && Object.keys(rest).every((name) => !/^[ab]_/.test(name));
  return (
    <Page title="Compare" trail={[]} actions={hasReport && <DownloadButton path="/api/-/report.pdf" params={{ against: a, trials: b, ...rest }}>PDF report</DownloadButton>}>
      <Sides newest={newest} />
      {isAsked ? (
        <>
          <div class="toolbar">
            <MetricAndFocus metrics={newest.b?.metrics ?? []} />
            <TextField label="Pair by" placeholder="a tag or metadata" title="Compares only runs that agree in it. Commas separate several" value={params.getAll('pair_by').join(', ')} onChange={(keys) => askAnew({ pair_by: keys.split(/\s*,\s*/) })} />
            <Limits names={['from', 'to', ...sideFilters, 'group_by', 'better']} />
            <span class="spacer" />
            <NameSearch />
          </div>
          <Comparison question={question} linkOf={profileLink(newest, params)} />
        </>
      ) : (
        <Panel>
          <Message title="Name the runs to compare">
            <p>
              Each side is one run, such as @12, or its repeats, such as ocean/before. You can also tick runs in the <a href={href('archive', { view: 'runs' })}>archive</a>, or click a change in a history.
            </p>
          </Message>
        </Panel>
      )}
    </Page>
  );
}
