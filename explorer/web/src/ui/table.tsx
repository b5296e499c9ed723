import type { JSX } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import { visible } from '../core/format';
import { sortedRows } from '../core/order';
import { navigate } from '../core/router';
import { usePalette } from '../core/theme';
import type { Column, Sort } from './columns';
import { Icon } from './icon';
import { textWidth } from './size';

/** A longer table draws only the rows in view, which must then all have one height. */
const mostDrawnWhole = 120;
const spareRows = 10;
const headHeight = 32;
const cellPadding = 26;
const leastNameWidth = 150;
/** In a table of many numbers, its one name is what tells the rows apart. */
const leastLoneNameWidth = 260;

export interface TableProps<R> {
  label: string;
  rows: readonly R[];
  columns: readonly Column<R>[];
  /** With `onSort`, the caller keeps the order, as `useSortParam` does. */
  sort?: Sort | null;
  onSort?: (sort: Sort) => void;
  /** The rows are already in the order of `sort`, as a tree's are. */
  presorted?: boolean;
  /** Where a click or Enter leads. The first name of the row becomes that link. */
  rowHref?: (row: R) => string | undefined;
  onActivate?: (row: R) => void;
  /** The first such row is kept in view. */
  isSelected?: (row: R) => boolean;
  /** Sees a key first, and returns whether it used it. */
  onRowKey?: (event: KeyboardEvent, row: R, moveTo: (index: number) => void, index: number) => boolean;
  rowAttributes?: (row: R) => JSX.HTMLAttributes<HTMLTableRowElement>;
  role?: 'grid' | 'treegrid';
  /** The most, in pixels or as CSS writes it. */
  height?: number | string;
  rowHeight?: number;
}

const isFlexible = <R,>({ kind }: Column<R>) => kind === 'name' || kind === 'sentence';

/** From rows spread over the table, since measuring all would take too long. */
function measuredWidths<R>(rows: readonly R[], columns: readonly Column<R>[], font: string): number[] {
  const step = Math.ceil(rows.length / 100);
  const sample = rows.filter((_, index) => index < 50 || index % step === 0 || index === rows.length - 1);
  return columns.map((column) => {
    if (column.width) return column.width;
    const longest = sample.map(column.text).sort((a, b) => b.length - a.length).slice(0, 5);
    // Digits are set in one width.
    const cell = Math.max(0, ...longest.map((text) => textWidth(text.slice(0, 200).replace(/\d/g, '0'), `13px ${font}`)));
    const heading = textWidth(column.title, `600 12px ${font}`);
    return Math.ceil(Math.max(heading, Math.min(cell, 420))) + cellPadding;
  });
}

function Heading<R>({ column, sort, onSort }: { column: Column<R>; sort: Sort | null; onSort: (sort: Sort) => void }): JSX.Element {
  const descending = sort?.key === column.key ? sort.descending : undefined;
  const next = { key: column.key, descending: descending === undefined ? column.kind === 'number' : !descending };
  return (
    <th scope="col" class={column.kind} aria-sort={descending === undefined ? undefined : descending ? 'descending' : 'ascending'}>
      {column.value ? (
        <button type="button" onClick={() => onSort(next)}>
          {visible(column.title)}
          {descending !== undefined && <Icon name={descending ? 'down' : 'up'} />}
        </button>
      ) : (
        visible(column.title)
      )}
    </th>
  );
}

/** Sortable, usable by keyboard, and as quick with 100,000 rows as with 100. Keep `rows` the same array between draws. */
export function DataTable<R>(props: TableProps<R>): JSX.Element {
  const { columns, rowHref, onActivate, isSelected, rowHeight = 30, height = 560 } = props;
  const id = useId();
  const { font } = usePalette();
  const scroller = useRef<HTMLDivElement>(null);
  const [ownSort, setOwnSort] = useState<Sort | null>(null);
  const [topRow, setTopRow] = useState(0);
  const [cursor, setCursor] = useState(0);

  const sort = props.onSort ? (props.sort ?? null) : ownSort;
  const columnKeys = columns.map(({ key, title }) => key + title).join();
  const rows = useMemo(() => {
    const value = columns.find(({ key }) => key === sort?.key)?.value;
    return sort && value && !props.presorted ? sortedRows(props.rows, value, sort.descending) : props.rows;
  }, [props.rows, columnKeys, sort?.key, sort?.descending]);
  const widths = useMemo(() => measuredWidths(props.rows, columns, font), [props.rows, columnKeys]);

  // Names share the width that is left as their lengths do, and give way before the table scrolls sideways.
  const total = (widthOf: (width: number, column: Column<R>) => number) => columns.reduce((sum, column, index) => sum + widthOf(widths[index] ?? 0, column), 0);
  const longest = Math.max(...columns.map((column, index) => (isFlexible(column) ? (widths[index] ?? 0) : 0)));
  const shares = (width: number, column: Column<R>) => isFlexible(column) && (width > leastNameWidth || longest < 2 * leastNameWidth);
  const sharedWidth = total((width, column) => (shares(width, column) ? width : 0));
  const leastWidth = total((width, column) => (isFlexible(column) && !column.width ? Math.min(width, width === sharedWidth && columns.length > 5 ? leastLoneNameWidth : leastNameWidth) : width));

  const windowed = rows.length > mostDrawnWhole;
  const inView = Math.ceil((typeof height === 'number' ? height : innerHeight) / rowHeight);
  const first = windowed ? Math.max(0, Math.min(topRow, rows.length - inView) - spareRows) : 0;
  const end = windowed ? Math.min(rows.length, first + inView + 2 * spareRows) : rows.length;
  const current = Math.min(cursor, rows.length - 1);

  const moveTo = (wanted: number) => {
    const index = Math.max(0, Math.min(wanted, rows.length - 1));
    setCursor(index);
    const box = scroller.current;
    if (!box) return;
    const drawn = windowed ? null : document.getElementById(`${id}-${index}`);
    const top = drawn?.offsetTop ?? headHeight + index * rowHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, top + (drawn?.offsetHeight ?? rowHeight) - box.clientHeight), top - headHeight);
  };
  const selected = isSelected ? rows.findIndex(isSelected) : -1;
  useLayoutEffect(() => {
    if (selected >= 0) moveTo(selected);
  }, [rows[selected]]);

  const activate = (row: R) => {
    const address = rowHref?.(row);
    if (onActivate) onActivate(row);
    else if (address) navigate(address);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[current];
    if (event.target !== event.currentTarget || row === undefined || event.altKey) return;
    const page = Math.max(1, Math.floor((scroller.current?.clientHeight ?? 0) / rowHeight) - 2);
    const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (!props.onRowKey?.(event, row, moveTo, current)) {
      if (step) moveTo(current + step);
      else if (event.key === 'Enter') activate(row);
      else return;
    }
    event.preventDefault();
  };
  const onSort = (next: Sort) => {
    (props.onSort ?? setOwnSort)(next);
    moveTo(0);
  };

  const linked = columns.find(({ kind }) => kind === 'name') ?? columns[0];
  const drawRow = (row: R, offset: number) => {
    const index = first + offset;
    const address = rowHref?.(row);
    const onClick = (event: MouseEvent) => {
      setCursor(index);
      const isControl = (event.target as Element).closest('a, button, input, label');
      if (!isControl && getSelection()?.isCollapsed) activate(row);
    };
    return (
      <tr
        key={index}
        id={`${id}-${index}`}
        class={`${index === current ? 'cursor' : ''} ${(address ?? onActivate) ? 'leads' : ''}`}
        style={{ height: rowHeight }}
        aria-rowindex={index + 2}
        aria-selected={isSelected?.(row)}
        onClick={onClick}
        {...props.rowAttributes?.(row)}
      >
        {columns.map((column) => {
          const text = column.text(row);
          const plain = address && column === linked ? <a href={address} tabIndex={-1}>{text}</a> : text;
          return (
            <td key={column.key} class={column.kind} title={text.length > 24 ? text : undefined}>
              {column.render ? column.render(row) : plain}
            </td>
          );
        })}
      </tr>
    );
  };

  return (
    <div ref={scroller} class={windowed ? 'table windowed' : 'table'} style={{ maxHeight: height }} tabIndex={-1} onScroll={(event) => windowed && setTopRow(Math.floor(event.currentTarget.scrollTop / rowHeight))}>
      <table
        role={props.role ?? 'grid'}
        aria-label={props.label}
        aria-rowcount={rows.length + 1}
        aria-activedescendant={current >= first && current < end ? `${id}-${current}` : undefined}
        tabIndex={0}
        style={{ minWidth: leastWidth }}
        onKeyDown={onKeyDown}
      >
        <colgroup>
          {columns.map((column, index) => (
            <col key={column.key} style={{ width: shares(widths[index] ?? 0, column) ? `${(100 * (widths[index] ?? 0)) / sharedWidth}%` : widths[index] }} />
          ))}
        </colgroup>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.key} column={column} sort={sort} onSort={onSort} />
            ))}
          </tr>
        </thead>
        <tbody>
          {first > 0 && <tr key="above" aria-hidden="true" style={{ height: first * rowHeight }} />}
          {rows.slice(first, end).map(drawRow)}
          {end < rows.length && <tr key="below" aria-hidden="true" style={{ height: (rows.length - end) * rowHeight }} />}
        </tbody>
      </table>
    </div>
  );
}
