// The differences by region, and by calling context as a tree or a flame graph.
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';

import { formatChange, formatValue } from '../core/format';
import { type Load, useAnalysis } from '../core/load';
import { fieldOf, type Result } from '../core/result';
import { hrefWith, type Params, useRoute } from '../core/router';
import { mix, type Palette, usePalette } from '../core/theme';
import { NoMatch, ThresholdSelect, useThreshold } from '../profile/controls';
import { FlameGraph } from '../profile/flame';
import { matcher } from '../profile/search';
import { type Context, top, Tree } from '../profile/tree';
import { ExpandButtons, TreeTable } from '../profile/tree_table';
import { columnsOf, useSortParam } from '../ui/columns';
import { ResultPanel } from '../ui/panel';
import { Legend } from '../ui/plot';
import { DataTable } from '../ui/table';
import { Tabs } from '../ui/tabs';
import { Facts } from '../ui/tooltip';
import { type Better, type Difference, intervalColumn, type Tone, toneOf, toneTitles } from './interval';
import type { ProfileLink } from './sides';

const height = 'max(300px, 100vh - 480px)';

export interface DifferencesProps {
  /** The sides, the metric and the focus. */
  question: Params;
  better: Better;
  /** What the summary above has said already. */
  said: readonly string[];
  linkOf: ProfileLink;
  tabs: ComponentChildren;
}

export function withoutRepeats<R>(load: Load<Result<R>>, said: readonly string[]): Load<Result<R>> {
  const shortened = (result?: Result<R>) => result && { ...result, conclusion: null, notes: result.notes.filter((note) => !said.includes(note)) };
  return { ...load, data: shortened(load.data), stale: shortened(load.stale) };
}

function toneColour(tone: Tone, { worse, better, other, series }: Palette): string {
  return { worse, better, more: series[3], less: series[2], noise: other }[tone] ?? other;
}

function ToneLegend({ better, hasIntervals }: { better: Better; hasIntervals: boolean }): JSX.Element {
  const palette = usePalette();
  return <Legend entries={toneTitles(better, hasIntervals).map(([tone, label]) => ({ label, colour: toneColour(tone, palette) }))} />;
}

interface RegionDifference extends Difference {
  readonly event: string;
  readonly label: string;
  readonly status: string;
  readonly metric: string;
  readonly group: string | null;
}

function RegionDifferences({ result, better, linkOf }: Pick<DifferencesProps, 'better' | 'linkOf'> & { result: Result<RegionDifference> }): JSX.Element {
  const { params } = useRoute();
  const search = params.get('search') ?? '';
  const sorting = useSortParam();
  const rows = useMemo(() => result.rows.filter(matcher(search)), [result.rows, search]);
  const columns = useMemo(() => [...columnsOf(result), intervalColumn(result.rows, (row) => row, better, (row) => row.metric)], [result.rows, better]);
  if (rows.length === 0) return <NoMatch noun="region" search={search} />;
  // Kernels follow the regions, in a metric of their own. The newest run belongs to just one of several groups.
  const rowHref = (row: RegionDifference) => (row.group ? undefined : linkOf(row, row.metric === result.rows[0]?.metric ? {} : { metric: row.metric }));
  return (
    <>
      <DataTable label="Differences by region" rows={rows} columns={columns} {...sorting} rowHref={rowHref} isSelected={(row) => row.event === params.get('event')} height={height} />
      <ToneLegend better={better} hasIntervals={fieldOf(result, 'ci_low').for_people} />
    </>
  );
}

export function RegionsPanel({ question, said, tabs, ...props }: DifferencesProps): JSX.Element {
  const groups = useRoute().params.getAll('pair_by');
  const load = useAnalysis<RegionDifference>('compare', { ...question, by: groups.length > 0 && 'event', limit: 0, _people: true, _keys: 'event,status,metric,group,ci_low,ci_high' });
  return (
    <ResultPanel title="Regions" hint={`Exclusive cost, the largest difference first.${tabs ? ' A row opens its profile.' : ''}`} actions={tabs} load={withoutRepeats(load, said)} empty="Neither side has regions">
      {(result) => <RegionDifferences result={result} {...props} />}
    </ResultPanel>
  );
}

type Cost = 'inclusive' | 'exclusive';
type ContextDifference = Context & { readonly status: string } & Readonly<Record<`${Cost}_${'a' | 'b' | 'difference' | 'ci_low' | 'ci_high' | 'change'}`, number | null>>;

const differenceIn = (cost: Cost) => (row: ContextDifference): Difference => ({ difference: row[`${cost}_difference`], ci_low: row[`${cost}_ci_low`], ci_high: row[`${cost}_ci_high`] });
const sizes = { a: (row: ContextDifference) => row.inclusive_a, b: (row: ContextDifference) => row.inclusive_b };

type ContextsProps = Pick<DifferencesProps, 'better' | 'linkOf'> & { result: Result<ContextDifference>; tree: Tree<ContextDifference> };

function DifferenceTree({ result, tree, better, linkOf }: ContextsProps): JSX.Element {
  const columns = useMemo(() => [...columnsOf(result), intervalColumn(tree.rows, differenceIn('inclusive'), better)], [tree, better]);
  // The way to the largest differences is open at first.
  const ways = useMemo(() => {
    const size = (row: ContextDifference) => Math.abs(row.exclusive_difference ?? 0);
    const largest = [...tree.rows].sort((a, b) => size(b) - size(a)).slice(0, 3);
    return tree.above(largest.map(({ node }) => node - 1));
  }, [tree]);
  return (
    <>
      <TreeTable label="Differences by calling context" heading="Calling context" tree={tree} columns={columns} startsOpen={(row) => ways.has(row.node - 1)} rowHref={(row) => linkOf(row, { view: 'tree' })} height={height} />
      <ToneLegend better={better} hasIntervals={fieldOf(result, 'inclusive_ci_low').for_people} />
    </>
  );
}

function DifferenceFlames({ result, tree, better, linkOf, side }: ContextsProps & { side: 'a' | 'b' }): JSX.Element {
  const size = sizes[side];
  const whole = useMemo(() => tree.children(top).reduce((sum, index) => sum + Math.max(0, size(tree.rows[index] as ContextDifference) ?? 0), 0), [tree, size]);
  const largest = useMemo(() => tree.rows.reduce((most, row) => Math.max(most, Math.abs(row.exclusive_difference ?? 0)), 0), [tree]);
  const colour = (row: ContextDifference, palette: Palette) => {
    const tone = toneOf(differenceIn('exclusive')(row), better);
    return mix(palette.grid, toneColour(tone, palette), tone === 'noise' ? 0.25 : Math.sqrt(Math.abs(row.exclusive_difference ?? 0) / largest));
  };
  const text = (value: number | null) => formatValue(value, fieldOf(result, 'inclusive_a'));
  const differenceText = ({ difference, ci_low, ci_high }: Difference) => `${difference && difference > 0 ? '+' : ''}${text(difference)}${ci_low === null ? '' : ` (95% from ${text(ci_low)} to ${text(ci_high)})`}`;
  const details = (row: ContextDifference) => (
    <Facts
      facts={[
        ['A', row.status === 'new' ? 'absent' : text(row.inclusive_a)],
        ['B', row.status === 'vanished' ? 'absent' : text(row.inclusive_b)],
        ['Difference', differenceText(differenceIn('inclusive')(row))],
        ['Own difference', differenceText(differenceIn('exclusive')(row))],
      ]}
    />
  );
  const figure = (row: ContextDifference) => (row.status === 'both' ? formatChange(row.inclusive_change ?? NaN) : row.status);
  return (
    <>
      <FlameGraph label="Differential flame graph" tree={tree} size={size} whole={whole} colour={colour} figure={figure} details={details} zoomed={(row) => <a href={linkOf(row, { view: 'flame' })}>Open its profile</a>} />
      <ToneLegend better={better} hasIntervals={fieldOf(result, 'inclusive_ci_low').for_people} />
    </>
  );
}

export function ContextsPanel({ question, said, tabs, asFlames, ...props }: DifferencesProps & { asFlames: boolean }): JSX.Element {
  const side = useRoute().params.get('widths') === 'a' ? 'a' : 'b';
  const load = useAnalysis<ContextDifference>('compare', { ...question, by: 'path', threshold: useThreshold() });
  const rows = (load.data ?? load.stale)?.rows;
  const tree = useMemo(() => new Tree(rows ?? []), [rows]);
  const widths = (['a', 'b'] as const).map((id) => ({ id, label: `Widths of ${id.toUpperCase()}`, href: hrefWith({ widths: id === 'a' && id }) }));
  const controls = (
    <>
      {asFlames ? <Tabs segments label="Widths" tabs={widths} current={side} /> : <ExpandButtons />}
      <ThresholdSelect />
    </>
  );
  return (
    <ResultPanel
      title={asFlames ? 'Flame graph' : 'Calling contexts'}
      hint={asFlames ? "Colour is a context's own difference; the figure adds its callees." : 'A row opens its profile.'}
      actions={[!load.error && controls, tabs]}
      load={withoutRepeats(load, said)}
      empty="No context has a cost"
    >
      {(result) => (asFlames ? <DifferenceFlames result={result} tree={tree} side={side} {...props} /> : <DifferenceTree result={result} tree={tree} {...props} />)}
    </ResultPanel>
  );
}
