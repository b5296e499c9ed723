import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { filterNames, isOneRun } from '../core/links';
import { useAnalysis } from '../core/load';
import { useRoute } from '../core/router';
import { type Fact, trialFact, trialOf, useTrial } from '../core/trial';
import { Checkbox } from '../ui/controls';
import { askAnew, Limits, MetricAndFocus } from './controls';
import { Profile } from './profile';
import { measure, rules, useParams } from './scope';

export function ProfileScreen(): JSX.Element {
  const { params } = useRoute();
  const selection = useParams('trials', ...filterNames);
  const only = useTrial();
  const { data } = useAnalysis<Fact>('show', only || isOneRun(params.getAll('trials')) ? null : { ...selection, last: 1 });
  const newest = useMemo(() => data && trialOf(data), [data]);
  const trial = only ?? newest;
  const hasSamples = params.has('samples') || (trial && trialFact(trial.shown, 'overlays'));
  const runs = { ...selection, ...useParams(...measure, ...rules, 'samples') };
  return (
    <Profile scope={{ runs, trial, ofRepeats: !only, isFixed: false }}>
      <MetricAndFocus metrics={trial?.metrics ?? []} />
      {hasSamples && <Checkbox label="Samples" title="TAU's samples, in place of its timers" checked={params.has('samples')} onChange={(samples) => askAnew({ samples, event: null, context: null })} />}
      <Limits names={['from', 'to', ...filterNames, ...rules]} />
    </Profile>
  );
}
