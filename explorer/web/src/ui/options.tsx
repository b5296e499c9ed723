// Controls for an analysis's parameters, made from its description. Their values live in the address.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';

import { type Parameter, useParameters } from '../core/catalogue';
import { capitalised, inWords } from '../core/format';
import { filterNames, isOneRun } from '../core/links';
import { useAnalysis } from '../core/load';
import { pick, setParams, useRoute } from '../core/router';
import { type Fact, factsIn } from '../core/trial';
import { Checkbox, Select, TextField } from './controls';
import { Icon } from './icon';

const labels: Readonly<Record<string, string>> = { event: 'Region', weak: 'Weak scaling', min_change: 'Least change (%)', fail_above: 'Gate (%)' };
export const labelOf = (name: string): string => labels[name] ?? inWords(name);

const takesKey = ['over', 'group_by', 'order_by', 'pair_by', 'processors_from'];
const takesRegion = ['event', 'within'];

function placeholderOf({ name, type, is_required, default: usual }: Parameter): string | undefined {
  if (takesKey.includes(name)) return 'a tag or metadata';
  if (takesRegion.includes(name)) return is_required ? 'its name' : 'the whole run';
  // A count's default is that of programs, and people may get another.
  return { metric: 'default', tag: 'KEY=VALUE' }[name] ?? (type === 'count' ? undefined : (usual ?? undefined));
}

/** What the newest of the selected runs has to offer for the parameter. */
function useSuggestions(name: string, isWanted: boolean): string[] | undefined {
  const newest = { ...pick(useRoute().params, ['trials']), last: 1 };
  const needsFacts = name === 'metric' || name === 'tag' || takesKey.includes(name);
  const shown = useAnalysis<Fact>('show', isWanted && needsFacts ? newest : null).data;
  const top = useAnalysis<{ event: string }>('top', isWanted && takesRegion.includes(name) ? { ...newest, limit: 100, _keys: 'event' } : null).data;
  if (takesRegion.includes(name)) return [...new Set(top?.rows.map(({ event }) => event))];
  if (!needsFacts) return undefined;
  if (!shown) return [];
  if (name === 'tag') return factsIn(shown, 'tag').map(({ key, value }) => `${key}=${value}`);
  const keysIn = (section: string) => factsIn(shown, section).map(({ key }) => key);
  return name === 'metric' ? keysIn('metric') : [...new Set([...keysIn('tag'), 'ranks', 'threads', 'processors', ...keysIn('metadata')])];
}

function Option({ parameter }: { parameter: Parameter }): JSX.Element {
  const { name, type, choices } = parameter;
  const values = useRoute().params.getAll(name);
  const [wasFocused, setFocused] = useState(false);
  const suggestions = useSuggestions(name, wasFocused);
  const named = { label: labelOf(name), title: capitalised(parameter.help) };

  if (type === 'flag') return <Checkbox {...named} checked={values.length > 0} onChange={(checked) => setParams({ [name]: checked })} />;
  if (type === 'choice') {
    const options = parameter.default ? choices : [['', 'default'] as const, ...choices];
    return <Select {...named} value={values[0] ?? parameter.default ?? ''} options={options} onChange={(value) => setParams({ [name]: value })} />;
  }
  const fields = values.length === 0 || parameter.repeats ? [...values, ''] : values;
  return (
    <>
      {fields.map((value, index) => (
        <TextField
          key={index}
          {...named}
          label={index === 0 ? named.label : 'and'}
          value={value}
          // A date that has a time too does not fit a date field.
          type={type === 'date' && /^(\d{4}-\d\d-\d\d)?$/.test(value) ? 'date' : 'text'}
          short={['count', 'number', 'percent', 'duration'].includes(type)}
          placeholder={placeholderOf(parameter)}
          suggestions={suggestions}
          onFocus={() => setFocused(true)}
          onChange={(text) => setParams({ [name]: fields.map((old, at) => (at === index ? text : old)) })}
        />
      ))}
    </>
  );
}

export interface OptionsProps {
  analysis: string;
  /** Always in view, as is whatever is required or set. The rest wait behind a button. */
  main: readonly string[];
  /** Those that the screen sets itself. */
  without?: readonly string[];
  children?: ComponentChildren;
}

export function Options({ analysis, main, without = [], children }: OptionsProps): JSX.Element {
  const { params } = useRoute();
  const [showsAll, setShowsAll] = useState(false);
  const isOfOneRun = isOneRun(params.getAll('trials'));
  const offered = useParameters(analysis).filter(({ name }) => !without.includes(name) && !(isOfOneRun && filterNames.includes(name) && !params.has(name)));
  const first = [
    ...offered.filter(({ name, is_required }) => is_required && !main.includes(name)),
    ...main.flatMap((wanted) => offered.filter(({ name }) => name === wanted)),
  ];
  const others = offered.filter((parameter) => !first.includes(parameter));
  const draw = (parameter: Parameter) => <Option key={parameter.name} parameter={parameter} />;
  const more = others.filter(({ name }) => showsAll || params.has(name));
  return (
    <div class="options" role="group" aria-label="Options">
      <div class="toolbar">
        {children}
        {first.map(draw)}
        {others.length > 0 && (
          <button type="button" class="button quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
            More options <Icon name={showsAll ? 'up' : 'down'} />
          </button>
        )}
      </div>
      {more.length > 0 && <div class="toolbar">{more.map(draw)}</div>}
    </div>
  );
}
