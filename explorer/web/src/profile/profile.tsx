// The profile, as both the explorer and the HTML report show it.
import './profile.css';

import type { ComponentChildren, JSX } from 'preact';

import { hrefWith, useRoute } from '../core/router';
import { Tabs } from '../ui/tabs';
import { ContextsPanel } from './contexts';
import { NameSearch, withoutNodes } from './controls';
import { RegionPanels } from './region';
import { RegionsPanel } from './regions';
import type { Scope } from './scope';

const views = [
  { id: 'table', label: 'Table', tree: null },
  { id: 'tree', label: 'Top-down', tree: 'down' },
  { id: 'callers', label: 'Bottom-up', tree: 'up' },
  { id: 'flame', label: 'Flame graph', tree: 'down' },
] as const;

/** The children are further controls for its toolbar. */
export function Profile({ scope, children }: { scope: Scope; children?: ComponentChildren }): JSX.Element {
  const { params } = useRoute();
  const view = views.find(({ id }) => id === params.get('view')) ?? views[0];
  const event = params.get('event');
  const tabs = views.map(({ id, label, tree }) => ({
    id,
    label,
    href: hrefWith({ view: id === 'table' ? null : id, sort: null, ...(tree !== view.tree && { ...withoutNodes, expand: null, context: null }) }),
  }));
  return (
    <>
      <div class="toolbar">
        <Tabs segments label="View" tabs={tabs} current={view.id} />
        {children}
        <span class="spacer" />
        <NameSearch />
      </div>
      <div class={event ? 'profile with-region' : 'profile'}>
        {view.id === 'table' ? <RegionsPanel scope={scope} /> : <ContextsPanel key={view.tree} scope={scope} view={view.id} />}
        {event && <RegionPanels scope={scope} event={event} />}
      </div>
    </>
  );
}
