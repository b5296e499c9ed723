// The call tree: top-down, bottom-up, and as a flame graph.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { capitalised, formatPercent, formatValue, visible } from '../core/format';
import { useAnalysis } from '../core/load';
import { fieldOf, type Result } from '../core/result';
import { type Params, useRoute } from '../core/router';
import { mix, type Palette, usePalette } from '../core/theme';
import { columnsOf } from '../ui/columns';
import { Select } from '../ui/controls';
import { ResultPanel } from '../ui/panel';
import { Legend } from '../ui/plot';
import { Facts } from '../ui/tooltip';
import { askAnew, ProcessorsOnly, ThresholdSelect, useThreshold } from './controls';
import { FlameGraph } from './flame';
import { profileHeight, withBar } from './regions';
import { type Scope, useParams } from './scope';
import { type Context, top, Tree } from './tree';
import { ExpandButtons, TreeTable } from './tree_table';

interface Cost extends Context {
  readonly event_id: number | null;
  readonly file: string | null;
  readonly line: number | null;
  readonly inclusive: number | null;
  readonly inclusive_share: number | null;
  readonly exclusive: number | null;
  readonly exclusive_share: number | null;
  readonly calls: number | null;
}

/** explorer/html/profiles.cpp asks for the same. */
const keys = 'node,depth,event_id,event,label,role,file,line,activity,estimated,inclusive,inclusive_share,exclusive,exclusive_share,calls,spread';

export type TreeView = 'tree' | 'callers' | 'flame';

const isPlace = (row: Cost | undefined) => row?.role === 'loop' || row?.role === 'line';

/** A loop or a line opens the function that it lies in, and an estimate has no values by thread. */
function choiceOf(tree: Tree<Cost>, row: Cost, isTopDown: boolean): Params {
  const frame = [row.node - 1, ...tree.ancestors(row.node - 1)].map((index) => tree.rows[index]).find((above) => !isPlace(above));
  return { node: row.node, event: (frame ?? row).event, context: isTopDown && !row.estimated ? row.event_id : null };
}

/** The chosen context, or else the first of the chosen region that costs most. */
function useSelected(tree: Tree<Cost>, isTopDown: boolean): number {
  const { params } = useRoute();
  const [node, event] = [params.get('node'), params.get('event')];
  return useMemo(() => {
    if (node) return tree.indexOf(node);
    const own = tree.rows.filter((row) => (row.event === event || row.label === event) && (isTopDown || row.depth === 0));
    const costliest = own.reduce<Cost | undefined>((most, row) => (most && (most.inclusive ?? 0) >= (row.inclusive ?? 0) ? most : row), undefined);
    return costliest ? costliest.node - 1 : top;
  }, [tree, node, event]);
}

function CostTable({ result, tree, isTopDown }: { result: Result<Cost>; tree: Tree<Cost>; isTopDown: boolean }): JSX.Element {
  const shown = isTopDown ? ['inclusive_share', 'inclusive', 'exclusive'] : ['exclusive_share', 'exclusive', 'inclusive'];
  const optional = ['calls', 'spread'].filter((key) => fieldOf(result, key).for_people);
  return (
    <TreeTable
      label={isTopDown ? 'Top-down tree' : 'Bottom-up tree'}
      heading={isTopDown ? 'Calling context' : 'Region and its callers'}
      tree={tree}
      columns={columnsOf(result, [...shown, ...optional]).map((column, index) => (index === 0 ? withBar(column) : { ...column, width: column.key === 'calls' ? 116 : 88 }))}
      startsOpen={(row) => isTopDown && (row.inclusive_share ?? 0) >= 0.2}
      selected={useSelected(tree, isTopDown)}
      paramsOf={(row) => choiceOf(tree, row, isTopDown)}
      height={profileHeight}
      showsActivity
    />
  );
}

const inclusiveShare = (row: Cost) => row.inclusive_share;
const activityColour = (row: Pick<Cost, 'activity' | 'estimated'>, palette: Palette) => mix(palette.activity[row.activity], palette.paper, row.estimated ? 0.5 : 0);

function ActivityLegend({ rows, withEstimates }: { rows: readonly Cost[]; withEstimates: boolean }): JSX.Element {
  const palette = usePalette();
  const entries = useMemo(() => {
    const present = new Set(rows.map((row) => row.activity));
    const activities = (Object.keys(palette.activity) as Cost['activity'][]).filter((activity) => present.has(activity));
    const estimates = { label: 'Fainter, with ~: estimated, not measured', colour: activityColour({ activity: 'working', estimated: 1 }, palette) };
    return [...activities.map((activity) => ({ label: capitalised(activity), colour: palette.activity[activity] })), ...(withEstimates && rows.some((row) => row.estimated) ? [estimates] : [])];
  }, [rows, withEstimates, palette]);
  return <Legend entries={entries} />;
}

function CostFlames({ result, tree }: { result: Result<Cost>; tree: Tree<Cost> }): JSX.Element {
  const event = useRoute().params.get('event');
  const text = (row: Cost, key: keyof Cost) => formatValue(row[key], fieldOf(result, key));
  const details = (row: Cost) => (
    <Facts
      facts={[
        ['Inclusive', `${text(row, 'inclusive')}, ${text(row, 'inclusive_share')}`],
        ['Exclusive', `${text(row, 'exclusive')}, ${text(row, 'exclusive_share')}`],
        ...(row.calls === null ? [] : [[fieldOf(result, 'calls').title, text(row, 'calls')] as const]),
        ...(row.file ? [['Source', visible(row.file) + (row.line ? `:${row.line}` : '')] as const] : []),
      ]}
    />
  );
  return (
    <FlameGraph
      label="Flame graph"
      tree={tree}
      size={inclusiveShare}
      whole={1}
      colour={activityColour}
      figure={(row) => formatPercent(row.inclusive_share ?? NaN)}
      details={details}
      isSelected={(row) => row.event === event || row.label === event}
      paramsOf={(row) => choiceOf(tree, row, true)}
    />
  );
}

function TreeControls({ isTopDown, trial }: Pick<Scope, 'trial'> & { isTopDown: boolean }): JSX.Element {
  const { params } = useRoute();
  const detail = ['lines', 'loops'].find((name) => params.has(name)) ?? '';
  const details = [['', 'functions'], ['loops', 'loops'], ['lines', 'lines']] as const;
  return (
    <>
      {isTopDown && <Select label="Down to" title="Loops and lines appear where the profiler recorded them" value={detail} options={details} onChange={(chosen) => askAnew({ loops: chosen === 'loops', lines: chosen === 'lines', context: null })} />}
      <ThresholdSelect />
      <ProcessorsOnly trial={trial} />
    </>
  );
}

const headings = {
  tree: { title: 'Top-down', hint: 'Sums over threads' },
  callers: { title: 'Bottom-up', hint: "A caller's row holds the cost of the region above it" },
  flame: { title: 'Flame graph', hint: 'Sums over threads' },
};

/** Give it a new key for another direction, so that it never shows the other's rows while it loads. */
export function ContextsPanel({ scope, view }: { scope: Scope; view: TreeView }): JSX.Element {
  const isTopDown = view !== 'callers';
  const chosen = useParams('processors', ...(isTopDown ? ['loops', 'lines'] : []));
  const load = useAnalysis<Cost>('tree', { ...scope.runs, ...chosen, bottom_up: !isTopDown, threshold: useThreshold(), _keys: keys });
  const rows = (load.data ?? load.stale)?.rows;
  const tree = useMemo(() => new Tree(rows ?? []), [rows]);
  const actions = (
    <>
      {view !== 'flame' && <ExpandButtons />}
      {!scope.isFixed && <TreeControls isTopDown={isTopDown} trial={scope.trial} />}
    </>
  );
  return (
    <ResultPanel {...headings[view]} actions={load.error?.kind !== 'not_available' && actions} load={load} empty="No context has a cost">
      {(result) => (
        <>
          {view === 'flame' ? <CostFlames result={result} tree={tree} /> : <CostTable result={result} tree={tree} isTopDown={isTopDown} />}
          <ActivityLegend rows={result.rows} withEstimates={view === 'flame'} />
        </>
      )}
    </ResultPanel>
  );
}
