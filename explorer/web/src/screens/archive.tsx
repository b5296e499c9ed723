import type { JSX } from 'preact';

import { visible } from '../core/format';
import { useJson } from '../core/load';
import { hrefWith, setParams, useRoute } from '../core/router';
import { SearchBox, Select, TextField } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Page } from '../ui/page';
import { Tabs } from '../ui/tabs';
import { Experiments } from './archive_experiments';
import { Runs } from './archive_runs';

function Chip({ label, without }: { label: string; without: string }): JSX.Element {
  return (
    <a class="badge better" href={without} aria-label={`Remove the filter ${visible(label)}`}>
      <span class="clip">{visible(label)}</span>
      <Icon name="close" />
    </a>
  );
}

function Filters({ view }: { view: string }): JSX.Element {
  const { params } = useRoute();
  const tags = useJson<{ tags: { key: string; values: string[] }[] }>('/api/-/tags').data?.tags ?? [];
  const chosen = params.getAll('tag');
  // No run has two values of one tag.
  const offered = tags.filter(({ key }) => !chosen.some((tag) => tag.startsWith(`${key}=`))).flatMap(({ key, values }) => values.map((value) => `${key}=${value}`));
  const tabs = [
    { id: 'experiments', label: 'Experiments', href: hrefWith({ view: null, last: null }) },
    { id: 'runs', label: 'Runs', href: hrefWith({ view: 'runs', offset: null }), title: 'Choose runs to compare' },
  ];
  const dateField = (name: string, label: string) => <TextField type="date" label={label} value={params.get(name) ?? ''} onChange={(date) => setParams({ [name]: date, offset: null })} />;
  const chips = ['trials', 'tag', 'last'].flatMap((name) =>
    params.getAll(name).map((value, _, all) => (
      <Chip key={`${name}=${value}`} label={name === 'last' ? `last ${value}` : value} without={hrefWith({ [name]: all.filter((other) => other !== value), offset: null })} />
    )),
  );
  return (
    <div class="toolbar">
      <Tabs label="Views of the archive" tabs={tabs} current={view} segments />
      <SearchBox label="Search by name" value={params.get('search') ?? ''} onChange={(search) => setParams({ search, offset: null }, { replace: true })} />
      {dateField('since', 'Since')}
      {dateField('until', 'Until')}
      {offered.length > 0 && <Select key={chosen.length} label="Tag" value="" options={[['', chosen.length > 0 ? 'Add another' : 'Any'], ...offered]} onChange={(tag) => setParams({ tag: [...chosen, tag], offset: null })} />}
      {chips.length > 0 && <span class="tags">{chips}</span>}
    </div>
  );
}

export function ArchiveScreen(): JSX.Element {
  const view = useRoute().params.get('view') === 'runs' ? 'runs' : 'experiments';
  return (
    <Page title="Archive">
      <Filters view={view} />
      {view === 'runs' ? <Runs /> : <Experiments />}
    </Page>
  );
}
