// A call tree as a table whose rows open and close. The address holds which do.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { visible } from '../core/format';
import { sortedRows } from '../core/order';
import { type Params, setParams, useRoute } from '../core/router';
import { usePalette } from '../core/theme';
import { type Column, useSortParam } from '../ui/columns';
import { Icon } from '../ui/icon';
import { DataTable } from '../ui/table';
import { NoMatch } from './controls';
import { type Context, markedLabel, top, type Tree } from './tree';

/** Beyond this, a context shows its depth as a number. */
const widestIndent = 220;

/** An only child steps in less, which keeps long chains narrow. */
function indentsOf(tree: Tree<Context>): Float64Array {
  const indents = new Float64Array(tree.rows.length);
  for (let index = 0; index < indents.length; ++index) {
    const parent = tree.parent(index);
    if (parent !== top) indents[index] = (indents[parent] ?? 0) + (tree.isOnlyChild(index) ? 9 : 16);
  }
  return indents;
}

const indexesIn = (text: string) => new Set(text ? text.split('.').map((node) => Number(node) - 1) : []);
const nodesText = (indexes: Iterable<number>) => [...indexes].map((index) => index + 1).join('.');

export function ExpandButtons(): JSX.Element {
  const expand = (which: string) => () => setParams({ expand: which, open: null, shut: null }, { replace: true });
  return (
    <span>
      <button type="button" class="button quiet small" onClick={expand('all')}>
        Expand all
      </button>
      <button type="button" class="button quiet small" onClick={expand('none')}>
        Collapse
      </button>
    </span>
  );
}

export interface TreeTableProps<R extends Context> {
  label: string;
  /** Of the column of names, which comes before `columns`. */
  heading: string;
  tree: Tree<R>;
  columns: readonly Column<R>[];
  startsOpen: (row: R) => boolean;
  /** It is brought into view. */
  selected?: number;
  /** What choosing a row changes in the address. */
  paramsOf?: (row: R) => Params;
  rowHref?: (row: R) => string | undefined;
  height: string;
  showsActivity?: boolean;
}

export function TreeTable<R extends Context>(props: TreeTableProps<R>): JSX.Element {
  const { tree, selected = top, paramsOf } = props;
  const { activity } = usePalette();
  const { params } = useRoute();
  const [search = '', expand, open = '', shut = ''] = ['search', 'expand', 'open', 'shut'].map((name) => params.get(name) ?? '');
  const { sort, onSort } = useSortParam();

  const indents = useMemo(() => indentsOf(tree), [tree]);
  const found = useMemo(() => {
    const matches = tree.matches(search);
    return { matches: new Set(matches), ways: tree.above(matches) };
  }, [tree, search]);
  const [opened, closed] = useMemo(() => [indexesIn(open), indexesIn(shut)], [open, shut]);
  const revealed = useMemo(() => new Set(expand === 'none' ? [] : tree.ancestors(selected)), [tree, selected, expand]);

  const startsOpen = (index: number) => (expand ? expand === 'all' : search ? found.ways.has(index) : props.startsOpen(tree.rows[index] as R));
  const isOpen = (index: number) => opened.has(index) || (!closed.has(index) && (startsOpen(index) || revealed.has(index)));
  /** A search hides what is neither a match nor on the way to one, until a row is opened by hand. */
  const shownChildren = (index: number) => {
    if (index !== top && !isOpen(index)) return [];
    const isFiltered = search && (index === top || (found.ways.has(index) && !opened.has(index)));
    return tree.children(index).filter((child) => !isFiltered || found.matches.has(child) || found.ways.has(child));
  };
  const toggle = (index: number) => {
    const [from, to] = isOpen(index) ? [opened, closed] : [closed, opened];
    const [fewer, more] = [nodesText([...from].filter((other) => other !== index)), nodesText([...to, index])];
    setParams(isOpen(index) ? { open: fewer, shut: more } : { open: more, shut: fewer }, { replace: true });
  };
  // What the last choice revealed stays open, so that no row moves under the pointer.
  const choose = (row: R) => {
    const kept = [...revealed].filter((index) => !startsOpen(index) && !closed.has(index));
    setParams({ ...paramsOf?.(row), open: nodesText(new Set([...opened, ...kept])) });
  };

  const nameCell = (row: R) => {
    const index = row.node - 1;
    const indent = indents[index] ?? 0;
    return (
      <span class="context" style={{ paddingLeft: Math.min(indent, widestIndent) }}>
        {tree.hasChildren(index) ? (
          <button type="button" class="twist" tabIndex={-1} aria-label={isOpen(index) ? 'Close' : 'Open'} onClick={() => toggle(index)}>
            <Icon name={isOpen(index) ? 'down' : 'right'} />
          </button>
        ) : (
          <span class="twist" />
        )}
        {indent > widestIndent && <span class="muted">[{row.depth}]</span>}
        {props.showsActivity && <span class="swatch dot" style={{ color: activity[row.activity] }} title={row.activity} />}
        <span class={found.matches.has(index) ? 'clip match' : 'clip'}>{visible(markedLabel(row))}</span>
      </span>
    );
  };
  const name: Column<R> = { key: 'name', title: props.heading, kind: 'name', width: 300, value: (row) => row.label, text: (row) => visible(row.event), render: nameCell };
  const columns = [name, ...props.columns];
  const lines = useMemo(() => {
    const value = columns.find(({ key }) => key === sort?.key)?.value;
    return tree.outline(shownChildren, sort && value ? (rows) => sortedRows(rows, value, sort.descending) : undefined);
  }, [tree, found, opened, closed, revealed, expand, sort?.key, sort?.descending]);

  const onRowKey = ({ key }: KeyboardEvent, row: R, moveTo: (line: number) => void, line: number) => {
    const index = row.node - 1;
    const showsChildren = tree.hasChildren(index) && isOpen(index);
    if (key === 'ArrowRight' && showsChildren) moveTo(line + 1);
    else if (key === 'ArrowLeft' && !showsChildren) moveTo(row.depth > 0 ? lines.indexOf(tree.rows[tree.parent(index)] as R) : line);
    else if (!['ArrowRight', 'ArrowLeft', ' '].includes(key)) return false;
    else if (tree.hasChildren(index)) toggle(index);
    return true;
  };

  if (lines.length === 0) return <NoMatch noun="context" search={search} />;
  return (
    <DataTable
      role="treegrid"
      label={props.label}
      rows={lines}
      columns={columns}
      sort={sort}
      onSort={onSort}
      presorted
      height={props.height}
      rowHeight={26}
      isSelected={(row) => row.node - 1 === selected}
      onActivate={paramsOf && choose}
      rowHref={props.rowHref}
      onRowKey={onRowKey}
      rowAttributes={({ node, depth }) => ({ 'aria-level': depth + 1, 'aria-expanded': tree.hasChildren(node - 1) ? isOpen(node - 1) : undefined })}
    />
  );
}
