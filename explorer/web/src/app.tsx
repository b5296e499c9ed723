import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

import { CompareScreen } from './compare/screen';
import { type Analysis, Catalogue } from './core/catalogue';
import { useCell } from './core/cell';
import { isOneRun } from './core/links';
import { useJson } from './core/load';
import { href, useRoute } from './core/router';
import { token } from './core/session';
import { ConnectionBanner, Gate } from './frame/connection';
import { ExperimentFrame } from './frame/experiment_frame';
import { RunFrame } from './frame/run_frame';
import { TopBar } from './frame/top_bar';
import { ProfileScreen } from './profile/screen';
import { AnalysisScreen } from './screens/analysis';
import { ArchiveScreen } from './screens/archive';
import { Findings } from './screens/findings';
import { HistoryScreen } from './screens/history';
import { RunScreen } from './screens/run';
import { SqlScreen } from './screens/sql';
import { StudyScreen } from './screens/study';
import { TimelineScreen } from './timeline/screen';
import { Page } from './ui/page';
import { Loaded, Message, Panel } from './ui/panel';

const ofRuns = new Map([['run', RunScreen], ['profile', ProfileScreen], ['timeline', TimelineScreen]]);
const ofExperiments = new Map([['history', HistoryScreen], ['study', StudyScreen], ['findings', Findings]]);

function NoSuchView({ why }: { why: string }): JSX.Element {
  return (
    <Page title="No such view" trail={[]}>
      <Panel>
        <Message title={why} icon="warning">
          <a href={href('archive')}>Go to the archive</a>
        </Message>
      </Panel>
    </Page>
  );
}

function Screen(): JSX.Element {
  const { screen, params } = useRoute();
  const trials = params.getAll('trials');
  if (screen === 'compare') return <CompareScreen />;
  if (screen === 'sql') return <SqlScreen />;
  const Inner = screen.startsWith('analysis/') ? AnalysisScreen : (ofRuns.get(screen) ?? ofExperiments.get(screen));
  if (!Inner) return <NoSuchView why="This address names no screen." />;
  if (trials.length === 0 && Inner === AnalysisScreen) {
    return (
      <Page title="Analyses" trail={[]}>
        <AnalysisScreen />
      </Page>
    );
  }
  if (trials.length === 0) return <NoSuchView why="This address names no runs." />;
  const Frame = ofRuns.has(screen) || (Inner === AnalysisScreen && isOneRun(trials)) ? RunFrame : ExperimentFrame;
  return (
    <Frame key={trials.join('\n')}>
      <Inner />
    </Frame>
  );
}

function focusSearchOnSlash(event: KeyboardEvent): void {
  const box = document.querySelector<HTMLElement>('input[type="search"]');
  if (event.key !== '/' || !box || (event.target as Element).closest('input, textarea, select')) return;
  event.preventDefault();
  box.focus();
}

function Explorer(): JSX.Element {
  const { screen, params } = useRoute();
  const catalogue = useJson<{ analyses: Analysis[] }>('/api/-/analyses');
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    addEventListener('keydown', focusSearchOnSlash);
    return () => removeEventListener('keydown', focusSearchOnSlash);
  }, []);
  useEffect(() => {
    scrollTo(0, 0);
    // The link that led here may be gone, and with it the keyboard's place.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [screen, params.get('trials')]);
  return (
    <>
      <TopBar />
      <ConnectionBanner />
      <main ref={main} tabIndex={-1}>
        {screen === 'archive' ? (
          <ArchiveScreen />
        ) : (
          <Loaded load={catalogue}>
            {({ analyses }) => (
              <Catalogue.Provider value={analyses}>
                <Screen />
              </Catalogue.Provider>
            )}
          </Loaded>
        )}
      </main>
    </>
  );
}

export function App(): JSX.Element {
  const known = useCell(token);
  return known ? <Explorer key={known} /> : <Gate />;
}
