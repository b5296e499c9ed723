import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

import { visible } from '../core/format';
import { href } from '../core/router';
import { Icon } from './icon';

export interface PageProps {
  title: string;
  /** The way from the archive to here. */
  trail?: readonly { label: string; href: string }[];
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
  tabs?: ComponentChildren;
  children: ComponentChildren;
}

/** A screen's heading, over its panels. */
export function Page({ title, trail, subtitle, actions, tabs, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${visible(title)} · perfvault`;
  }, [title]);
  return (
    <>
      <div class={tabs ? 'page-head with-tabs' : 'page-head'}>
        <div class="page-title">
          {trail && (
            <nav class="trail" aria-label="Breadcrumb">
              {[{ label: 'Archive', href: href('archive') }, ...trail].map((step, index) => (
                <span key={index}>
                  <a class="clip" href={step.href}>
                    {visible(step.label)}
                  </a>
                  <Icon name="right" />
                </span>
              ))}
            </nav>
          )}
          <h1 class="clip">{visible(title)}</h1>
          <span class="subtitle">{subtitle}</span>
          <div class="actions">{actions}</div>
        </div>
        {tabs && <div class="page-tabs">{tabs}</div>}
      </div>
      <div class="page-body stack">{children}</div>
    </>
  );
}
