import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { useAnalysis } from '../core/load';
import { pick, useRoute } from '../core/router';
import { CurrentTrial, type Fact, trialOf } from '../core/trial';
import { Page } from '../ui/page';

export function RunFrame({ children }: { children: ComponentChildren }): JSX.Element {
  const { params } = useRoute();
  const { data } = useAnalysis<Fact>('show', pick(params, ['trials']));
  const trial = useMemo(() => data && trialOf(data), [data]);
  return (
    <Page title={trial?.name ?? ''} trail={[]} tabs={<nav class="tabs"><a>Run</a></nav>}>
      <CurrentTrial.Provider value={trial}>{children}</CurrentTrial.Provider>
    </Page>
  );
}
