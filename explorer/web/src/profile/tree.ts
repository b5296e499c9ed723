// The shape of a call tree, whose rows come in reading order: each context before all that lie under it.
import { matcher } from './search';

export interface Context {
  /** Its row, from 1. */
  readonly node: number;
  readonly depth: number;
  readonly event: string;
  readonly label: string;
  readonly activity: 'working' | 'communication' | 'idle' | 'overhead';
  readonly estimated: number;
  readonly role?: string;
}

/** The parent of the roots. */
export const top = -1;

/** Contexts are named by their index. Nothing here recurses, since a tree may be 100,000 deep. */
export class Tree<R extends Context> {
  private readonly parents: Int32Array;
  private readonly ends: Int32Array;

  constructor(readonly rows: readonly R[]) {
    this.parents = new Int32Array(rows.length);
    this.ends = new Int32Array(rows.length).fill(rows.length);
    const above: number[] = [];
    rows.forEach(({ depth }, index) => {
      for (const ended of above.splice(depth)) this.ends[ended] = index;
      this.parents[index] = above.at(-1) ?? top;
      above.push(index);
    });
  }

  parent(index: number): number {
    return this.parents[index] ?? top;
  }

  /** The first index that does not lie under it. */
  end(index: number): number {
    return this.ends[index] ?? this.rows.length;
  }

  hasChildren(index: number): boolean {
    return this.end(index) > index + 1;
  }

  isOnlyChild(index: number): boolean {
    return this.parent(index) === index - 1 && this.end(index) === this.end(index - 1);
  }

  children(index: number): number[] {
    const found = [];
    for (let child = index + 1; child < this.end(index); child = this.end(child)) found.push(child);
    return found;
  }

  /** The nearest first. */
  ancestors(index: number): number[] {
    const found = [];
    for (let above = this.parent(index); above !== top; above = this.parent(above)) found.push(above);
    return found;
  }

  /** The index of a `node` from an address, or `top` if there is none. */
  indexOf(node: string | null): number {
    return this.rows[Number(node) - 1] ? Number(node) - 1 : top;
  }

  matches(search: string): number[] {
    const isMatch = matcher(search);
    return search ? this.rows.filter(isMatch).map(({ node }) => node - 1) : [];
  }

  /** All that lie above any of them. */
  above(indexes: readonly number[]): Set<number> {
    const found = new Set<number>();
    for (const index of indexes) {
      for (let at = this.parent(index); at !== top && !found.has(at); at = this.parent(at)) found.add(at);
    }
    return found;
  }

  /** The rows from top to bottom, where `shown` gives the children that a context shows. */
  outline(shown: (index: number) => number[], sorted?: (siblings: R[]) => R[]): R[] {
    const lines: R[] = [];
    const waiting: R[] = [];
    const add = (index: number) => {
      const children = shown(index).map((child) => this.rows[child] as R);
      const ordered = sorted && children.length > 1 ? sorted(children) : children;
      for (const row of ordered.reverse()) waiting.push(row);
    };
    add(top);
    for (let row = waiting.pop(); row; row = waiting.pop()) {
      lines.push(row);
      add(row.node - 1);
    }
    return lines;
  }
}

/** As the command line marks it. */
export function markedLabel({ label, estimated, role }: Context): string {
  return `${estimated ? '~' : ''}${label}${role === 'inlined' ? ' (inlined)' : ''}`;
}
