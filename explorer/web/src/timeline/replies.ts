// What the routes under /page/timeline give. Times are seconds from the start of the trace.

export interface TracedThread {
  readonly id: number;
  readonly name: string;
  readonly rank: number;
  readonly kind: 'cpu' | 'gpu' | 'worker';
}

export interface Trace {
  /** A lane each, by rising id. */
  readonly threads: readonly TracedThread[];
  readonly length_s: number;
  readonly depth: number;
  /** The default colouring. */
  readonly color: string;
  readonly has_links: boolean;
  readonly notes: readonly string[];
}

export interface Key {
  readonly name: string;
  readonly event: string;
  readonly is_region: boolean;
  readonly color: string;
}

export interface Picture {
  readonly from_s: number;
  readonly to_s: number;
  readonly first_thread_id: number;
  readonly threads: number;
  readonly threads_per_row: number;
  readonly columns: number;
  readonly keys: readonly Key[];
  /** Base64 of a position in `keys` for each pixel, row by row. Any other position is blank. */
  readonly pixels: string;
}

export interface LanesPicture extends Picture {
  /** Likewise, each column's shares, stacked. */
  readonly shares: string;
  readonly ready_tasks: readonly (number | null)[] | null;
  readonly command: string;
}

export interface Frame extends Key {
  readonly depth: number;
  /** Null where the end lies too many records away. */
  readonly from_s: number | null;
  readonly to_s: number | null;
}

export interface Stack {
  readonly thread_id: number;
  readonly at_s: number;
  /** Null outside the thread's trace. */
  readonly activity: string | null;
  readonly is_sampled: boolean;
  /** Outermost first. */
  readonly frames: readonly Frame[];
  readonly command: string;
}

export interface Link {
  readonly kind: 'message' | 'launch' | 'link';
  readonly from_thread_id: number;
  readonly to_thread_id: number;
  readonly from_s: number;
  readonly to_s: number;
  readonly bytes: number | null;
  readonly tag: number | null;
}

export interface Links {
  readonly links: readonly Link[];
  readonly shown: 'all' | 'preferred' | 'none';
}

/** The lane of a thread. One that has no lane lies above or below them all, or halfway between two. */
export function laneOf({ threads }: Trace, id: number): number {
  let [low, high] = [0, threads.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((threads[middle]?.id ?? id) < id) low = middle + 1;
    else high = middle;
  }
  return threads[low]?.id === id ? low : low - 0.5;
}

export function threadWithId(trace: Trace, id: number): TracedThread | undefined {
  return trace.threads[laneOf(trace, id)];
}
