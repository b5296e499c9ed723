import type { JSX } from 'preact';

export interface Tab {
  readonly id: string;
  readonly label: string;
  readonly href: string;
  readonly title?: string;
}

/** Links, since each tab is an address. `segments` is the small kind, for a panel's header or a toolbar. */
export function Tabs(props: { label: string; tabs: readonly Tab[]; current: string; segments?: boolean }): JSX.Element {
  return (
    <nav class={props.segments ? 'segments' : 'tabs'} aria-label={props.label}>
      {props.tabs.map((tab) => (
        <a key={tab.id} href={tab.href} title={tab.title} aria-current={tab.id === props.current ? 'page' : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
