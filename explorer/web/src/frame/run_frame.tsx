import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { counted, formatDate, formatQuantity } from '../core/format';
import { analysisHref, filterNames, idsSelection, selectionOf } from '../core/links';
import { useAnalysis } from '../core/load';
import { href, pick, useRoute } from '../core/router';
import { CurrentTrial, type Fact, type Trial, trialFact, trialOf } from '../core/trial';
import { Page } from '../ui/page';
import { Failure, Panel } from '../ui/panel';
import { Tabs } from '../ui/tabs';
import { ReportButtons } from './report_buttons';

function summaryOf({ id, shown }: Trial): string {
  const [started, ranks, threads, seconds] = ['started_at', 'ranks', 'threads', 'runtime_s'].map((key) => trialFact(shown, key)?.value);
  return [
    `@${id}`,
    typeof started === 'string' && formatDate(started),
    typeof ranks === 'number' && counted(ranks, 'rank'),
    typeof threads === 'number' && threads !== ranks && counted(threads, 'thread'),
    typeof seconds === 'number' && formatQuantity(seconds, 's'),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The heading and tabs over each screen that is about one run. */
export function RunFrame({ children }: { children: ComponentChildren }): JSX.Element {
  const { screen, params } = useRoute();
  const selection = pick(params, ['trials', ...filterNames]);
  const { data, error, retry } = useAnalysis<Fact>('show', selection);
  const trial = useMemo(() => data && trialOf(data), [data]);
  const title = trial?.name ?? params.getAll('trials').join(' ');
  // A profile can be of several runs, of which `show` says nothing.
  if (error && screen !== 'profile') {
    return (
      <Page title={title} trail={[]}>
        <Panel>
          <Failure error={error} retry={retry} />
        </Panel>
      </Page>
    );
  }

  const scope = { ...selection, ...pick(params, ['metric', 'within', 'from', 'to']) };
  const tabs = [
    { id: 'run', label: 'Overview', href: href('run', scope) },
    { id: 'profile', label: 'Profile', href: href('profile', scope) },
    { id: 'timeline', label: 'Timeline', href: href('timeline', { ...selection, ...pick(params, ['from', 'to']) }), title: trial && !trial.hasTrace ? 'This run has no trace' : undefined },
    { id: 'analysis', label: 'More analyses', href: analysisHref('imbalance', scope) },
  ];
  const trail = trial && [
    { label: trial.application, href: href('archive', { trials: selectionOf(trial.application) }) },
    { label: trial.experiment, href: href('history', { trials: selectionOf(trial.application, trial.experiment) }) },
  ];
  const actions = trial && (
    <>
      <a class="button" href={href('archive', { view: 'runs', trials: selectionOf(trial.application), b: idsSelection([trial.id]) })}>
        Compare with…
      </a>
      <ReportButtons params={scope} />
    </>
  );
  return (
    <Page title={title} trail={trail ?? []} subtitle={trial && summaryOf(trial)} actions={actions} tabs={<Tabs label="Views of the run" tabs={tabs} current={screen.replace(/\/.*/, '')} />}>
      <CurrentTrial.Provider value={trial}>{children}</CurrentTrial.Provider>
    </Page>
  );
}
