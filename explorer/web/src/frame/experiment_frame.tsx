import type { ComponentChildren, JSX } from 'preact';

import { analysisHref, filterNames } from '../core/links';
import { href, pick, useRoute } from '../core/router';
import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { ReportButtons } from './report_buttons';

/** The heading and tabs over each screen that is about a selection of runs, which is usually an experiment. */
export function ExperimentFrame({ children }: { children: ComponentChildren }): JSX.Element {
  const { screen, params } = useRoute();
  const written = params.getAll('trials');
  const [, application, rest] = (written.length === 1 && /^([^@/][^/]*)\/(.+)$/s.exec(written[0] ?? '')) || [];
  const selection = pick(params, ['trials', ...filterNames]);
  const scope = { ...selection, ...pick(params, ['metric', 'group_by', 'within', 'weak', 'baseline', 'processors_from']) };
  const tabs = [
    { id: 'history', label: 'History', href: href('history', scope) },
    { id: 'study', label: 'Study', href: href('study', scope) },
    { id: 'findings', label: 'Findings', href: href('findings', scope) },
    { id: 'analysis', label: 'More analyses', href: analysisHref('imbalance', scope) },
  ];
  const actions = (
    <>
      <a class="button" href={href('archive', { view: 'runs', ...selection })}>
        Choose runs to compare
      </a>
      <ReportButtons params={scope} />
    </>
  );
  return (
    <Page
      title={rest ?? written.join(' ')}
      trail={application ? [{ label: application, href: href('archive', { trials: application }) }] : []}
      actions={actions}
      tabs={<Tabs label="Views of the runs" tabs={tabs} current={screen.replace(/\/.*/, '')} />}
    >
      {children}
    </Page>
  );
}
