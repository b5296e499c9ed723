import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { formatDate, formatNumber, formatQuantity, inWords, visible } from '../core/format';
import { runHref } from '../core/links';
import { href, setParams, useRoute } from '../core/router';
import { type Fact, factsIn, type Trial, useTrial } from '../core/trial';
import type { Column } from '../ui/columns';
import { Command } from '../ui/command';
import { SearchBox } from '../ui/controls';
import { Notes } from '../ui/notes';
import { Loading, Message, Panel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { Facts } from '../ui/tooltip';
import { Findings } from './findings';

function factValue({ key, section, value, unit }: Fact): string {
  if (typeof value === 'number') return unit ? formatQuantity(value, unit) : formatNumber(value);
  return section === 'trial' && key.endsWith('_at') ? `${formatDate(value)} UTC` : visible(value ?? '-');
}

const withDetail = (fact: Fact) => factValue(fact) + (fact.detail ? ` (${visible(fact.detail)})` : '');
const keyColumn = (title: string): Column<Fact> => ({ key: 'key', title, kind: 'name', value: ({ key }) => key, text: ({ key }) => visible(key) });

const metadataColumns: Column<Fact>[] = [{ ...keyColumn('Key'), width: 260 }, { key: 'value', title: 'Value', kind: 'sentence', width: 300, text: withDetail }];
const metricColumns: Column<Fact>[] = [
  { ...keyColumn('Metric'), kind: 'text' },
  { key: 'value', title: 'Value', kind: 'number', text: factValue },
  { key: 'detail', title: 'What it is', kind: 'sentence', text: ({ detail }) => visible(detail ?? '') },
];

const factNames: Readonly<Record<string, string>> = { started_at: 'Started', imported_at: 'Imported', runtime_s: 'Run time' };
const inHeading = ['application', 'experiment', 'name'];

function About({ trial: { shown } }: { trial: Trial }): JSX.Element {
  const tags = factsIn(shown, 'tag').map(({ key, value }) => `${key}=${value}`);
  const tagLinks = tags.map((tag) => (
    <a key={tag} class="badge" href={href('archive', { view: 'runs', tag })} title="All runs with this tag">
      <span class="clip">{visible(tag)}</span>
    </a>
  ));
  const facts = factsIn(shown, 'trial').filter(({ key, value }) => value !== null && !inHeading.includes(key));
  const leftOut = factsIn(shown, 'left out');
  return (
    <Panel title="About this run">
      <div class="padded about">
        <Facts
          facts={[
            ...facts.map((fact) => [factNames[fact.key] ?? inWords(fact.key), withDetail(fact)] as const),
            ...leftOut.map((fact) => ['Not processors', `${visible(fact.key)}: ${withDetail(fact)}`] as const),
            ['Tags', tags.length > 0 ? <span class="tags">{tagLinks}</span> : 'none'],
          ]}
        />
      </div>
      <Notes notes={[...factsIn(shown, 'note').map(({ key, value }) => `Import ${key}: ${value}`), ...shown.notes]} />
      <Command command={shown.command} />
    </Panel>
  );
}

function Metadata({ trial: { shown } }: { trial: Trial }): JSX.Element {
  const search = useRoute().params.get('q') ?? '';
  const rows = useMemo(
    () => factsIn(shown, 'metadata').filter(({ key, value }) => `${key} ${value}`.toLowerCase().includes(search.toLowerCase())),
    [shown, search],
  );
  return (
    <Panel title="Metadata" actions={<SearchBox label="Search the metadata" value={search} onChange={(q) => setParams({ q }, { replace: true })} />}>
      {rows.length > 0 ? <DataTable label="Metadata" rows={rows} columns={metadataColumns} height={420} /> : <Message title={search ? 'Nothing matches' : 'The file had no metadata'} />}
    </Panel>
  );
}

export function RunScreen(): JSX.Element {
  const trial = useTrial();
  const metrics = useMemo(() => (trial ? factsIn(trial.shown, 'metric') : []), [trial]);
  if (!trial) return <Loading />;
  return (
    <>
      <Findings />
      <div class="beside">
        <About trial={trial} />
        <div class="stack">
          <Panel title="Metrics" hint="A row opens the profile in that metric">
            <DataTable label="Metrics" rows={metrics} columns={metricColumns} height={300} rowHref={({ key }) => runHref(trial.id, 'profile', { metric: key })} />
          </Panel>
          <Metadata trial={trial} />
        </div>
      </div>
    </>
  );
}
