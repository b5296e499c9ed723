// A table's columns.
import type { ComponentChildren, JSX } from 'preact';

import { formatDate, formatValue } from '../core/format';
import type { Field, Table, Value } from '../core/result';
import { setParams, useRoute } from '../core/router';

export interface Column<R> {
  readonly key: string;
  readonly title: string;
  /** What it is sorted by. Without it, the heading does not sort. */
  readonly value?: (row: R) => Value | undefined;
  /** What is shown, unless there is `render`. The column's width is measured from it. */
  readonly text: (row: R) => string;
  readonly render?: (row: R) => ComponentChildren;
  /** Numbers stand on the right. Names share the spare width, and sentences also wrap in a short table. */
  readonly kind?: 'number' | 'text' | 'name' | 'sentence';
  /** In pixels, in place of the measured width. For a name, the least. */
  readonly width?: number;
}

export interface Sort {
  readonly key: string;
  readonly descending: boolean;
}

export function fieldColumn<R>(field: Field, rows: readonly R[] = []): Column<R> {
  const value = (row: R) => (row as Record<string, Value | undefined>)[field.key];
  const kindOf = (): Column<R>['kind'] => {
    const first = rows.find((row) => value(row) != null);
    if (first && typeof value(first) === 'number') return 'number';
    if (field.style === 'name' || field.style === 'sentence') return field.style;
    return field.style === 'text' ? 'text' : 'number';
  };
  const isDate = field.title === 'Started' && field.key === 'started_at';
  const text = (row: R) => (isDate ? formatDate(value(row) as string | null) : formatValue(value(row), field));
  return { key: field.key, title: field.title || field.key, value, text, kind: kindOf() };
}

/** The columns that the command line shows, or those of `keys`. */
export function columnsOf<R>(table: Table<R>, keys?: readonly string[]): Column<R>[] {
  const fields = keys ? keys.flatMap((key) => table.fields.filter((field) => field.key === key)) : table.fields.filter((field) => field.for_people);
  return fields.map((field) => fieldColumn(field, table.rows));
}

/** Keeps a table's order in the address, as NAME=KEY, or NAME=-KEY for the largest first. */
export function useSortParam(name = 'sort', initial: Sort | null = null): { sort: Sort | null; onSort: (sort: Sort) => void } {
  const text = useRoute().params.get(name);
  return {
    sort: text ? { key: text.replace(/^-/, ''), descending: text.startsWith('-') } : initial,
    onSort: ({ key, descending }) => setParams({ [name]: descending ? `-${key}` : key }, { replace: true }),
  };
}

/** A cell's text, with a bar for a fraction from 0 to 1. */
export function BarCell({ fraction, children }: { fraction: number | null; children: ComponentChildren }): JSX.Element {
  return (
    <span class="bar-cell">
      <span class="bar">
        <span style={{ width: `${Math.max(0, Math.min(fraction ?? 0, 1)) * 100}%` }} />
      </span>
      <span>{children}</span>
    </span>
  );
}
