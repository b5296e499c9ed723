import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';

import { download } from '../core/api';
import { visible } from '../core/format';
import { asApiError } from '../core/load';
import type { Params } from '../core/router';
import { Icon } from './icon';

interface ControlProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** An option is a value, or a value and its label. A value from the address that is no option is shown too. */
export function Select(props: ControlProps & { options: readonly (string | readonly [string, string])[]; title?: string }): JSX.Element {
  const options = props.options.map((option) => (typeof option === 'string' ? ([option, option] as const) : option));
  if (!options.some(([value]) => value === props.value)) options.push([props.value, props.value]);
  return (
    <label class="control" title={props.title}>
      <span>{props.label}</span>
      <select aria-label={props.label} value={props.value} onChange={(event) => props.onChange(event.currentTarget.value)}>
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {visible(label)}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange: (checked: boolean) => void; title?: string }): JSX.Element {
  return (
    <label class="control" title={props.title}>
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.currentTarget.checked)} />
      <span>{props.label}</span>
    </label>
  );
}

/** What is being typed, until the value is changed from outside, as by Back. */
function useDraft(value: string): [string, (draft: string) => void] {
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft(value), [value]);
  return [draft, setDraft];
}

/** Reports its text on Enter, or when the focus leaves. */
export function TextField(
  props: ControlProps & { placeholder?: string; title?: string; type?: 'text' | 'date'; short?: boolean; suggestions?: readonly string[]; onFocus?: () => void },
): JSX.Element {
  const list = useId();
  const [draft, setDraft] = useDraft(props.value);
  return (
    <label class="control" title={props.title}>
      <span>{props.label}</span>
      <input
        type={props.type ?? 'text'}
        value={draft}
        class={props.short ? 'short' : undefined}
        placeholder={props.placeholder}
        list={props.suggestions && list}
        onFocus={props.onFocus}
        spellcheck={false}
        onInput={(event) => setDraft(event.currentTarget.value)}
        // A date field reports each digit of a year that is being typed.
        onChange={({ currentTarget: { type, value } }) => (type === 'date' && value.startsWith('0')) || props.onChange(value.trim())}
      />
      {props.suggestions && (
        <datalist id={list}>
          {props.suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </label>
  );
}

/** Reports its text once typing pauses. The key / goes to the first of a screen. */
export function SearchBox({ label, value, onChange }: ControlProps): JSX.Element {
  const [draft, setDraft] = useDraft(value);
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (text: string) => {
    setDraft(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onChange(text), 150);
  };
  return (
    <label class="search">
      <Icon name="search" />
      <input type="search" aria-label={label} placeholder={label} value={draft} spellcheck={false} onInput={(event) => type(event.currentTarget.value)} />
    </label>
  );
}

export function DownloadButton(props: { path: string; params: Params; body?: string; small?: boolean; children: ComponentChildren }): JSX.Element {
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const start = () => {
    if (state.busy) return;
    setState({ busy: true });
    download(props.path, props.params, { body: props.body }).then(
      () => setState({}),
      (error: unknown) => setState({ problem: asApiError(error).message }),
    );
  };
  return (
    <span class="download">
      <button type="button" class={props.small ? 'button quiet small' : 'button'} aria-busy={state.busy} onClick={start} onBlur={() => state.problem && setState({})}>
        {state.busy ? <span class="spinner" /> : <Icon name="download" />}
        {props.children}
      </button>
      {state.problem && <span role="alert">{visible(state.problem)}</span>}
    </span>
  );
}
