// Adds the interactive profile and the themes to the document that explorer/html/report_html.cpp wrote.
import '../styles/index.css';
import '../styles/frame.css';
import './report.css';

import { type JSX, render } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';

import { visible } from '../core/format';
import { JsonSource } from '../core/load';
import { href, setParams, useRoute } from '../core/router';
import { Brand, ThemeButton } from '../frame/top_bar';
import { withoutNodes } from '../profile/controls';
import { Profile } from '../profile/profile';
import { Select } from '../ui/controls';
import { Tabs } from '../ui/tabs';
import { sourceOf, type StoredProfile } from './answers';

const profiles = JSON.parse(document.getElementById('profiles')?.textContent ?? '[]') as StoredProfile[];
const article = document.querySelector('article') as HTMLElement;

function StoredProfileView({ profile }: { profile: StoredProfile }): JSX.Element {
  const source = useMemo(() => sourceOf(profile), [profile]);
  const trial = { id: profile.id, application: '', experiment: '', name: profile.name, hasTrace: false };
  const runs = profiles.map(({ id, name }) => [`@${id}`, name] as const);
  return (
    <JsonSource.Provider value={source}>
      <div class="page-head page-title">
        <h1 class="clip">{visible(profile.name)}</h1>
        <span class="subtitle">{visible(profile.scope)}</span>
        {profiles.length > 1 && <Select label="Run" value={`@${profile.id}`} options={runs} onChange={(trials) => setParams({ ...withoutNodes, trials })} />}
      </div>
      <div class="page-body stack">
        <Profile scope={{ runs: { trials: `@${profile.id}` }, trial, ofRepeats: false, isFixed: true }} />
      </div>
    </JsonSource.Provider>
  );
}

function Report(): JSX.Element {
  const { screen, params } = useRoute();
  const profile = screen === 'profile' ? (profiles.find(({ id }) => `@${id}` === params.get('trials')) ?? profiles[0]) : undefined;
  useLayoutEffect(() => {
    article.hidden = profile !== undefined;
  }, [profile]);
  const tabs = [{ id: 'report', label: 'Report', href: href('report') }, ...(profiles.length > 0 ? [{ id: 'profile', label: 'Profile', href: href('profile') }] : [])];
  return (
    <>
      <header class="top-bar">
        <Brand home="report" />
        <Tabs label="Parts" tabs={tabs} current={profile ? 'profile' : 'report'} />
        <div class="actions">
          <ThemeButton />
        </div>
      </header>
      {profile && <StoredProfileView profile={profile} />}
    </>
  );
}

render(<Report />, document.getElementById('interactive') as HTMLElement);
