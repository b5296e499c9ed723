import type { JSX } from 'preact';

import { useArguments } from '../core/catalogue';
import { visible } from '../core/format';
import { filterNames } from '../core/links';
import { useAnalysis } from '../core/load';
import { href, hrefWith, type Params, pick, useRoute } from '../core/router';
import { AnalysisPanel } from '../ui/analysis_panel';
import { Options } from '../ui/options';
import { Message, Panel } from '../ui/panel';
import { Tabs } from '../ui/tabs';

interface StudyView {
  readonly id: string;
  readonly label: string;
  readonly hint: string;
  readonly analysis: string;
  /** What chooses the analysis's view, unless the address does. */
  readonly chosenBy?: Params;
  readonly main: readonly string[];
  readonly without: readonly string[];
}

const ofScaling = { analysis: 'scaling', main: ['weak', 'metric', 'group_by'], without: ['by', 'predict', 'limit'] };
const scaling: StudyView = { ...ofScaling, id: 'scaling', label: 'Scaling', hint: 'Speedup and efficiency over processor counts' };
const views: readonly StudyView[] = [
  scaling,
  { ...ofScaling, id: 'pop', label: 'POP efficiencies', hint: 'Each efficiency is the product of those under it', chosenBy: { pop: true } },
  { ...ofScaling, id: 'loss', label: 'Loss by region', hint: 'The cost that perfect scaling would not have', chosenBy: { by: 'event' }, without: ['by', 'predict'] },
  { ...ofScaling, id: 'models', label: 'Scaling models', hint: 'A formula for the run and for each region', chosenBy: { model: true }, main: ['predict', 'weak', 'metric'], without: ['by'] },
  { id: 'sweep', label: 'Sweep', hint: 'Which setting is best, and whether that is beyond noise', analysis: 'sweep', main: ['over', 'event', 'metric'], without: [] },
  { id: 'model', label: 'Parameter models', hint: 'A formula over one or two parameters', analysis: 'model', main: ['over', 'predict', 'metric'], without: [] },
];

const mostOfferedKeys = 12;

/** Offers the keys in which the first and the last run differ. */
function KeyChoice({ view }: { view: StudyView }): JSX.Element {
  const runs = useAnalysis<{ trial_id: number }>('list', { ...pick(useRoute().params, ['trials', ...filterNames]), _keys: 'trial_id' }).data?.rows ?? [];
  const ends = runs.length > 1 ? { a: `@${runs[0]?.trial_id}`, b: `@${runs.at(-1)?.trial_id}`, by: 'metadata' } : null;
  const keys = useAnalysis<{ key: string }>('compare', ends).data?.rows.slice(0, mostOfferedKeys).map(({ key }) => key) ?? [];
  return (
    <Panel title={view.label} hint={view.hint}>
      <Message title="Which setting was varied?">
        <p>Type a tag or a metadata key under Over, or choose one here.</p>
        <span class="tags">
          {[...new Set([...keys, 'ranks', 'threads', 'processors'])].map((key) => (
            <a key={key} class="badge" href={hrefWith({ over: key })}>
              {visible(key)}
            </a>
          ))}
        </span>
      </Message>
    </Panel>
  );
}

export function StudyScreen(): JSX.Element {
  const { params } = useRoute();
  const view = views.find(({ id }) => id === params.get('view')) ?? scaling;
  const given = { ...view.chosenBy, ...useArguments(view.analysis) };
  const kept = pick(params, ['trials', ...filterNames, 'metric', 'group_by', 'within', 'weak', 'baseline', 'processors_from', 'over']);
  const tabs = views.map(({ id, label }) => ({ id, label, href: href('study', { ...kept, view: id }) }));
  return (
    <>
      <div>
        <Tabs label="Parts of the study" tabs={tabs} current={view.id} segments />
      </div>
      <Options analysis={view.analysis} main={view.main} without={['trials', 'kind', 'pop', 'model', ...view.without]} />
      {view.analysis !== 'scaling' && !params.has('over') ? <KeyChoice view={view} /> : <AnalysisPanel key={view.id} analysis={view.analysis} params={given} title={view.label} hint={view.hint} notesFirst />}
    </>
  );
}
