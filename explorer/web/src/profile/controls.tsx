// The controls that the profile and the comparison share.
import type { JSX } from 'preact';

import { visible } from '../core/format';
import { hrefWith, type Params, setParams, useRoute } from '../core/router';
import { trialFact } from '../core/trial';
import { Checkbox, SearchBox, Select, TextField } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Message } from '../ui/panel';
import type { Scope } from './scope';

/** These number the rows of one tree, and mean nothing in another. */
export const withoutNodes = { node: null, zoom: null, open: null, shut: null } as const;

export function askAnew(changes: Params): void {
  setParams({ ...withoutNodes, ...changes });
}

export function useThreshold(): string {
  return useRoute().params.get('threshold') ?? '0.01';
}

export function ThresholdSelect(): JSX.Element {
  const options = [['0', 'nothing'] as const, ...['0.001', '0.01', '0.1', '1'].map((percent) => [percent, `under ${percent}%`] as const)];
  return <Select label="Hide" title="Leaves out the contexts that cost less than this share" value={useThreshold()} options={options} onChange={(threshold) => askAnew({ threshold })} />;
}

/** Offered where the run has other threads too. */
export function ProcessorsOnly({ trial }: Pick<Scope, 'trial'>): JSX.Element | null {
  const checked = useRoute().params.has('processors');
  const [threads, processors] = ['threads', 'processors'].map((key) => trial?.shown && trialFact(trial.shown, key)?.value);
  if (!checked && !(Number(threads) > Number(processors))) return null;
  return <Checkbox label="Processors only" title="Leaves out GPU streams and helper threads" checked={checked} onChange={(only) => askAnew({ processors: only })} />;
}

export function MetricAndFocus({ metrics }: { metrics: readonly string[] }): JSX.Element {
  const { params } = useRoute();
  return (
    <>
      <Select label="Metric" value={params.get('metric') ?? ''} options={[['', 'default'], ...metrics]} onChange={(metric) => askAnew({ metric })} />
      <TextField label="Within" placeholder="the whole run" title="Counts only the time under this region" value={params.get('within') ?? ''} onChange={(within) => askAnew({ within, context: null })} />
    </>
  );
}

/** The parameters that came with a link and have no control of their own, each with a way to drop it. */
export function Limits({ names }: { names: readonly string[] }): JSX.Element {
  const { params } = useRoute();
  return (
    <>
      {names.filter((name) => params.has(name)).map((name) => (
        <span key={name} class="badge limit">
          <span class="clip">{visible(`${name.replace(/^[ab]_/, (side) => `${side.charAt(0).toUpperCase()}: `).replace('_', ' ')} ${params.getAll(name).join(', ')}`)}</span>
          <a href={hrefWith({ ...withoutNodes, [name]: null })} aria-label={`Remove ${name}`} title="Remove">
            <Icon name="close" />
          </a>
        </span>
      ))}
    </>
  );
}

export function NameSearch(): JSX.Element {
  const value = useRoute().params.get('search') ?? '';
  return <SearchBox label="Search regions" value={value} onChange={(search) => setParams({ search, open: null, shut: null, expand: null }, { replace: true })} />;
}

export function NoMatch({ noun, search }: { noun: string; search: string }): JSX.Element {
  return <Message title={`No ${noun} matches “${visible(search)}”`} />;
}
