import type { JSX } from 'preact';

import type { Load } from '../core/load';
import { href, pick, useRoute } from '../core/router';
import { Message } from '../ui/panel';

/** A filter that leaves nothing is an error to a command, and only an empty list here. */
export function matchesNothing({ error }: Load<unknown>): boolean {
  return error?.kind === 'not_found';
}

export function NoRuns(): JSX.Element {
  const { params } = useRoute();
  if (['trials', 'tag', 'since', 'until', 'search'].some((name) => params.has(name))) {
    return (
      <Message title="No runs match" icon="search">
        <a href={href('archive', pick(params, ['view', 'a', 'b']))}>Clear the filters</a>
      </Message>
    );
  }
  return (
    <Message title="The store is empty">
      <p>
        Add runs with <code>perfvault import --app NAME FILE…</code> and load this page again.
      </p>
    </Message>
  );
}
