// Any registered analysis, with controls made from its description.
import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';

import { type Analysis, Catalogue, useArguments } from '../core/catalogue';
import { inWords } from '../core/format';
import { analysisHref, filterNames } from '../core/links';
import { pick, useRoute } from '../core/router';
import { useTrial } from '../core/trial';
import { AnalysisPanel } from '../ui/analysis_panel';
import { labelOf, Options } from '../ui/options';
import { Message, Panel } from '../ui/panel';

/** These have screens of their own, and are left out of the list. Their addresses work all the same. */
const shownElsewhere = ['diagnose', 'show', 'timeline', 'history', 'changes', 'scaling', 'sweep', 'model', 'list'];

function AnalysisList({ current }: { current: string }): JSX.Element {
  const { params } = useRoute();
  const isOfOneRun = useTrial() !== undefined;
  const suits = ({ name, parameters }: Analysis) =>
    name === current || (!shownElsewhere.includes(name) && parameters.some(({ name, type }) => name === 'trials' && (isOfOneRun || type === 'trials')));
  return (
    <nav class="side-list" aria-label="Analyses">
      {useContext(Catalogue).filter(suits).map(({ name, summary }) => (
        <a key={name} href={analysisHref(name, pick(params, ['trials', ...filterNames, 'metric', 'within', 'from', 'to']))} title={summary} aria-current={name === current ? 'page' : undefined}>
          {inWords(name)}
        </a>
      ))}
    </nav>
  );
}

function Answer({ analysis: { name, summary, details, parameters } }: { analysis: Analysis }): JSX.Element {
  const given = useArguments(name);
  const missing = parameters.find((parameter) => parameter.is_required && !given[parameter.name]);
  return (
    <div class="stack">
      <Options key={name} analysis={name} main={['by', 'metric', 'within']} without={given.trials ? ['trials'] : []} />
      {missing ? (
        <Panel title={inWords(name)} hint={summary}>
          <Message title="This analysis needs more to go on">
            <p>
              Under {labelOf(missing.name)}, give {missing.help}.
            </p>
          </Message>
        </Panel>
      ) : (
        <AnalysisPanel key={name} analysis={name} params={given} title={inWords(name)} hint={summary} />
      )}
      {details && <p class="explanation">{details}</p>}
    </div>
  );
}

export function AnalysisScreen(): JSX.Element {
  const name = useRoute().screen.replace('analysis/', '');
  const analysis = useContext(Catalogue).find((described) => described.name === name);
  return (
    <div class="with-side">
      <AnalysisList current={name} />
      {analysis ? (
        <Answer analysis={analysis} />
      ) : (
        <Panel>
          <Message title="There is no analysis of this name" icon="warning" />
        </Panel>
      )}
    </div>
  );
}
