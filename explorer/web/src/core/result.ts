// What the server says of an analysis. docs/reference/http.md describes it.

export type Value = string | number | null;
export type Row = Readonly<Record<string, Value>>;
export type Style = 'text' | 'name' | 'sentence' | 'id' | 'count' | 'number' | 'quantity' | 'percent' | 'change';

export interface Field {
  readonly key: string;
  readonly title: string;
  readonly style: Style;
  readonly unit: string;
  readonly for_people: boolean;
}

export interface Table<R = Row> {
  readonly rows: readonly R[];
  readonly fields: readonly Field[];
}

/** An analysis with its arguments: where a finding says to look. */
export interface Evidence {
  readonly analysis: string;
  readonly arguments: Readonly<Record<string, string[]>>;
}

export interface Result<R = Row> extends Table<R> {
  readonly notes: readonly string[];
  readonly conclusion: string | null;
  readonly verdict: { readonly failed: boolean; readonly reasons: readonly string[] } | null;
  readonly view: string;
  readonly has_chart: boolean;
  readonly command: string;
  readonly query: string;
  readonly evidence: readonly Evidence[];
  /** With `_people`: what the command prints in place of the plain table, if anything. */
  readonly blocks?: readonly { readonly lines: readonly string[]; readonly table: Table<R> | null }[];
}

export function fieldOf(table: Pick<Table, 'fields'>, key: string): Field {
  return table.fields.find((field) => field.key === key) ?? { key, title: key, style: 'text', unit: '', for_people: true };
}
