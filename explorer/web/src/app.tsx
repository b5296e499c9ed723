import type { JSX } from 'preact';

import { CompareScreen } from './compare/screen';
import { useRoute } from './core/router';
import { ProfileScreen } from './profile/screen';
import { RunFrame } from './screens/run_frame';
import { TimelineScreen } from './timeline/screen';

export function App(): JSX.Element {
  const { screen } = useRoute();
  return <main>{screen === 'compare' ? <CompareScreen /> : <RunFrame>{screen === 'timeline' ? <TimelineScreen /> : <ProfileScreen />}</RunFrame>}</main>;
}
