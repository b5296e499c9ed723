import type { JSX } from 'preact';

import { visible } from '../core/format';
import type { Result } from '../core/result';
import { Icon } from './icon';

/** What an analysis left out or assumed. Notes limit what the numbers mean, so they are never folded away. */
export function Notes({ notes }: { notes: readonly string[] }): JSX.Element | null {
  if (notes.length === 0) return null;
  return (
    <ul class="notes" aria-label="Notes">
      {[...new Set(notes)].map((note) => (
        <li key={note}>
          <Icon name="info" />
          <span>{note.split('\n').map(visible).join('\n')}</span>
        </li>
      ))}
    </ul>
  );
}

/** What the result comes to, in the analysis's own words. */
export function Conclusion({ result }: { result: Pick<Result, 'conclusion' | 'verdict'> }): JSX.Element {
  const { conclusion, verdict } = result;
  return (
    <>
      {conclusion && <p class="conclusion">{conclusion.split('\n').map(visible).join('\n')}</p>}
      {verdict?.reasons.map((reason) => (
        <p key={reason} class={verdict.failed ? 'conclusion worse' : 'conclusion'}>
          {visible(reason)}
        </p>
      ))}
    </>
  );
}
