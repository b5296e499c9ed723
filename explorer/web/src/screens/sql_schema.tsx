import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

import { visible } from '../core/format';
import { useJson } from '../core/load';
import { SearchBox } from '../ui/controls';
import { Loaded, Message, Panel } from '../ui/panel';

interface SqlTable {
  readonly name: string;
  readonly kind: 'table' | 'function';
  readonly signature: string | null;
  readonly summary: string | null;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

/** Columns such as `group` and `from` are keywords of SQL. */
function identifier(name: string): string {
  return /^[a-z_][a-z\d_]*$/i.test(name) && !/^(group|order|from|to|index|limit|default|by|in|is|table)$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

function Entry({ table, isOpen, onInsert }: { table: SqlTable; isOpen: boolean; onInsert: (text: string) => void }): JSX.Element {
  return (
    <details open={isOpen}>
      <summary title={table.summary ?? undefined}>{visible(table.name)}</summary>
      {table.summary && <p class="muted">{table.summary}.</p>}
      <button type="button" onClick={() => onInsert(identifier(table.name))}>
        <strong>{visible(table.signature ?? table.name)}</strong>
      </button>
      {table.columns.map(({ name, type }) => (
        <button key={name} type="button" onClick={() => onInsert(identifier(name))}>
          {visible(name)} <span class="muted">{type.toLowerCase()}</span>
        </button>
      ))}
    </details>
  );
}

const kinds = [['table', 'Tables'], ['function', 'Functions']] as const;

/** The tables and functions that a query can name. A click puts a name into the query. */
export function SqlSchema({ onInsert }: { onInsert: (text: string) => void }): JSX.Element {
  const load = useJson<{ tables: SqlTable[] }>('/api/-/schema');
  const [search, setSearch] = useState('');
  const matches = ({ name }: { name: string }) => name.toLowerCase().includes(search.toLowerCase());
  const list = (all: SqlTable[]) => {
    const tables = all.filter((table) => matches(table) || table.columns.some(matches));
    if (tables.length === 0) return <Message title="Nothing matches" />;
    return kinds.map(([kind, title]) => {
      const ofKind = tables.filter((table) => table.kind === kind);
      return [ofKind.length > 0 && <h3 key={kind}>{title}</h3>, ofKind.map((table) => <Entry key={table.name} table={table} isOpen={tables.length <= 2} onInsert={onInsert} />)];
    });
  };
  return (
    <Panel title="Schema" class="schema">
      <SearchBox label="Find a table or column" value={search} onChange={setSearch} />
      <div class="entries">
        <Loaded load={load}>{({ tables }) => list(tables)}</Loaded>
      </div>
    </Panel>
  );
}
