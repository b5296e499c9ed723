import type { ComponentChildren, JSX } from 'preact';

import type { ApiError } from '../core/api';
import { capitalised, visible } from '../core/format';
import type { Load } from '../core/load';
import type { Result } from '../core/result';
import { Command } from './command';
import { Icon, type IconName } from './icon';
import { Conclusion, Notes } from './notes';

export interface PanelProps {
  title?: ComponentChildren;
  /** How to read it, in a few words beside the title. */
  hint?: ComponentChildren;
  actions?: ComponentChildren;
  class?: string;
}

export function Panel(props: PanelProps & { children: ComponentChildren }): JSX.Element {
  const { title, hint, actions, children } = props;
  return (
    <section class={`panel ${props.class ?? ''}`} aria-label={typeof title === 'string' ? title : undefined}>
      {(title ?? actions) && (
        <header>
          {title && <h2>{title}</h2>}
          <span class="hint">{hint}</span>
          {actions && <div class="actions">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

/** What stands in place of content: nothing to show, or why it cannot be shown. */
export function Message(props: { title: string; icon?: IconName; role?: 'alert'; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="message" role={props.role ?? 'status'}>
      <strong>
        {props.icon && <Icon name={props.icon} />}
        {props.title}
      </strong>
      {props.children}
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <div class="message loading" role="status" aria-busy="true">
      <span class="spinner" />
      Loading…
    </div>
  );
}

const failureTitles: Readonly<Record<string, string>> = {
  not_available: 'Not available',
  not_found: 'Not found',
  usage: 'That cannot be asked',
  failed: 'No answer',
  too_large: 'That is too large',
  store: 'The store cannot be read',
  busy: 'The server is busy',
  damaged: 'The store is damaged',
  lost: 'No connection',
};

export function Failure({ error, retry }: { error: ApiError; retry?: () => void }): JSX.Element {
  const isFault = error.kind !== 'not_available';
  // A message may start with a name, which must keep its case.
  const text = error.message.replace(/^(the|this|these|that|there|no|an?) /, capitalised).split('\n').map(visible).join('\n');
  return (
    <Message title={failureTitles[error.kind] ?? 'Something went wrong'} icon={isFault ? 'warning' : 'info'} role={isFault ? 'alert' : undefined}>
      <p>{text}</p>
      {retry && ['busy', 'store', 'lost', 'internal'].includes(error.kind) && (
        <button type="button" class="button" onClick={retry}>
          Try again
        </button>
      )}
    </Message>
  );
}

/** The data once it is there, or else its state. While the next answer loads, the last one stays, dimmed. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }): JSX.Element | null {
  if (load.error) return <Failure error={load.error} retry={load.retry} />;
  const data = load.data ?? load.stale;
  if (data === undefined) return load.loading ? <Loading /> : null;
  return (
    <div class="loaded" aria-busy={load.loading}>
      {children(data)}
    </div>
  );
}

export interface ResultPanelProps<R> extends PanelProps {
  load: Load<Result<R>>;
  /** What to say when there are no rows. */
  empty?: string;
  /** For content so tall that notes under it would be missed. */
  notesFirst?: boolean;
  children: (result: Result<R>) => ComponentChildren;
}

/** A panel that always shows a result's conclusion, notes and command around its content. */
export function ResultPanel<R>({ load, empty, notesFirst, children, ...panel }: ResultPanelProps<R>): JSX.Element {
  return (
    <Panel {...panel}>
      <Loaded load={load}>
        {(result) => (
          <>
            <Conclusion result={result} />
            {notesFirst && <Notes notes={result.notes} />}
            {result.rows.length > 0 ? children(result) : (empty ?? !result.conclusion) && <Message title={empty ?? 'No rows'} />}
            {!notesFirst && <Notes notes={result.notes} />}
            <Command command={result.command} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
