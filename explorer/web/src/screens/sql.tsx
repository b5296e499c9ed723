import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

import { request } from '../core/api';
import { parseExactly } from '../core/exact_json';
import { counted } from '../core/format';
import { runHref } from '../core/links';
import { useLoad } from '../core/load';
import type { Result, Row } from '../core/result';
import { href, hrefWith, setParams, useRoute } from '../core/router';
import { Chart } from '../ui/chart';
import { columnsOf, useSortParam } from '../ui/columns';
import { Command } from '../ui/command';
import { DownloadButton } from '../ui/controls';
import { Notes } from '../ui/notes';
import { Page } from '../ui/page';
import { Failure, Loading, Message, Panel } from '../ui/panel';
import { DataTable } from '../ui/table';
import { Tabs } from '../ui/tabs';
import { SqlSchema } from './sql_schema';

type Answer = Pick<Result, 'rows' | 'fields' | 'notes' | 'command'>;

const path = '/api/-/sql';
const mostRows = 100_000;

const examples = [
  ['Runs in each experiment', "SELECT application || '/' || experiment AS experiment, count(*) AS runs\nFROM trial\nGROUP BY 1\nORDER BY runs DESC"],
  ['The longest runs', 'SELECT id AS trial_id, application, experiment, name, runtime_s\nFROM trial\nORDER BY runtime_s DESC\nLIMIT 20'],
  ['The costliest regions of the last import', "SELECT event, exclusive_sum\nFROM top('@' || (SELECT max(id) FROM trial))\nLIMIT 15"],
] as const;

function Examples(): JSX.Element {
  return (
    <Message title="Write a query, or start from one of these">
      {examples.map(([label, q]) => (
        <a key={label} href={href('sql', { q })}>
          {label}
        </a>
      ))}
    </Message>
  );
}

const toRun = ({ trial_id: id }: Row) => (typeof id === 'number' ? runHref(id) : undefined);

function ResultOfQuery({ query, answer }: { query: string; answer: Answer }): JSX.Element {
  const view = useRoute().params.get('view') === 'chart' ? 'chart' : 'table';
  const order = useSortParam();
  const tabs = [
    { id: 'table', label: 'Table', href: hrefWith({ view: null }) },
    { id: 'chart', label: 'Chart', href: hrefWith({ view: 'chart' }), title: 'The first column is x, and each further column of numbers is a series' },
  ];
  const actions = (
    <>
      {(view === 'chart' ? ['csv', 'svg', 'pdf'] : ['csv']).map((ending) => (
        <DownloadButton key={ending} path={`${path}.${ending}`} params={{}} body={query} small>
          {ending.toUpperCase()}
        </DownloadButton>
      ))}
      <Tabs label="Views of the result" tabs={tabs} current={view} segments />
    </>
  );
  return (
    <Panel title="Result" hint={counted(answer.rows.length, 'row')} actions={actions}>
      {answer.rows.length === 0 ? (
        <Message title="The query gave no rows" />
      ) : view === 'chart' ? (
        <Chart path={path} params={{}} body={query} label="Chart of the result" />
      ) : (
        <DataTable label="Result" rows={answer.rows} columns={columnsOf(answer)} rowHref={toRun} height={480} {...order} />
      )}
      <Notes notes={answer.notes} />
      <Command command={answer.command} />
    </Panel>
  );
}

export function SqlScreen(): JSX.Element {
  const query = useRoute().params.get('q') ?? '';
  const editor = useRef<HTMLTextAreaElement>(null);
  const [draft, setDraft] = useState(query);
  useEffect(() => setDraft(query), [query]);

  const [round, setRound] = useState(0);
  const [cancelledKey, setCancelledKey] = useState<string>();
  const key = `${round}\n${query}`;
  const isCancelled = cancelledKey === key;
  const load = useLoad(query && !isCancelled ? key : null, (signal) =>
    request(path, { limit: mostRows }, { signal, body: query }, async (response) => parseExactly(await response.text()) as Answer),
  );

  const run = () => {
    setRound(round + 1);
    if (draft.trim() !== query) setParams({ q: draft.trim(), sort: null });
  };
  const cancel = () => load.loading && setCancelledKey(key);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape') cancel();
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  };
  const insert = (text: string) => {
    const field = editor.current;
    if (!field) return;
    field.setRangeText(text, field.selectionStart, field.selectionEnd, 'end');
    setDraft(field.value);
    field.focus();
  };

  const state = () => {
    if (load.error) return <Failure error={load.error} retry={load.retry} />;
    if (isCancelled) return <Message title="The query was cancelled" icon="info" />;
    return load.loading ? <Loading /> : <Examples />;
  };
  return (
    <Page title="SQL" subtitle="Queries only read the store">
      <div class="with-side wide">
        <SqlSchema onInsert={insert} />
        <div class="stack">
          <Panel class="editor">
            <textarea
              ref={editor}
              aria-label="Query"
              placeholder="SELECT * FROM trial"
              rows={Math.min(Math.max(draft.split('\n').length + 1, 5), 20)}
              spellcheck={false}
              value={draft}
              onInput={(event) => setDraft(event.currentTarget.value)}
              onKeyDown={onKeyDown}
            />
            <div class="toolbar">
              <button type="button" class="button primary" disabled={!draft.trim()} onClick={run}>
                Run
              </button>
              <button type="button" class="button" disabled={!load.loading} onClick={cancel}>
                Cancel
              </button>
              <span class="muted">
                <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs, and <kbd>Esc</kbd> cancels
              </span>
            </div>
          </Panel>
          {load.data ? <ResultOfQuery query={query} answer={load.data} /> : <Panel title="Result">{state()}</Panel>}
        </div>
      </div>
    </Page>
  );
}
