import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { visible } from '../core/format';
import { Icon } from './icon';

export function CopyButton({ text, label }: { text: string; label: string }): JSX.Element {
  const [outcome, setOutcome] = useState<'Copied' | 'Not copied' | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(null), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = () =>
    void navigator.clipboard.writeText(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('Not copied'),
    );
  return (
    <button type="button" class="button quiet small" aria-label={label} title={label} onClick={copy}>
      <Icon name={outcome === 'Copied' ? 'check' : 'copy'} />
      <span aria-live="polite">{outcome ?? 'Copy'}</span>
    </button>
  );
}

/** The command that gives the same numbers. */
export function Command({ command }: { command: string }): JSX.Element {
  return (
    <div class="command">
      <code tabIndex={-1} title="The command that gives the same numbers">{visible(command)}</code>
      <CopyButton text={command} label="Copy the command" />
    </div>
  );
}
