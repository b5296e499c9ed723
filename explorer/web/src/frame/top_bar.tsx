import type { JSX } from 'preact';

import { visible } from '../core/format';
import { useJson } from '../core/load';
import { href, useRoute } from '../core/router';
import { toggleTheme, usePalette } from '../core/theme';
import { Icon } from '../ui/icon';
import { Tabs } from '../ui/tabs';

export function Brand({ home = 'archive' }: { home?: string }): JSX.Element {
  return (
    <a class="brand" href={href(home)}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <rect width="16" height="16" rx="3.5" />
        <path d="M3 11h4.5V5.5H13" />
      </svg>
      perfvault
    </a>
  );
}

export function ThemeButton(): JSX.Element {
  const { dark } = usePalette();
  const otherTheme = dark ? 'Use the light theme' : 'Use the dark theme';
  return (
    <button type="button" class="button quiet small" aria-label={otherTheme} title={otherTheme} onClick={toggleTheme}>
      <Icon name={dark ? 'sun' : 'moon'} />
    </button>
  );
}

const sections = [
  { id: 'archive', label: 'Archive', href: href('archive') },
  { id: 'compare', label: 'Compare', href: href('compare') },
  { id: 'sql', label: 'SQL', href: href('sql') },
];

export function TopBar(): JSX.Element {
  const { screen } = useRoute();
  const store = useJson<{ path: string; name: string; version: string }>('/api/-/store').data;
  return (
    <header class="top-bar">
      <Brand />
      <Tabs label="Sections" tabs={sections} current={sections.some(({ id }) => id === screen) ? screen : 'archive'} />
      <div class="actions">
        {store && (
          <span class="store clip" title={`${visible(store.path)}, read by perfvault ${store.version}`}>
            {visible(store.name)}
          </span>
        )}
        <ThemeButton />
      </div>
    </header>
  );
}
