// `longest=REGION` in the address stands for the moment at which that region ran longest, and leads there.
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';

import { useAnalysis } from '../core/load';
import { type Params, setParams, useRoute } from '../core/router';
import { Notes } from '../ui/notes';
import { pinParams, viewParams } from './address';
import { around, type Limits } from './box';
import { laneOf, type Trace } from './replies';

interface Stretch {
  readonly thread_id: number;
  readonly from_s: number;
  readonly to_s: number;
}

const lanesAround = 32;

export function Longest({ region, trace, scope, marked, limits }: { region: string; trace: Trace; scope: Params; marked?: number; limits: Limits }): JSX.Element {
  const { params } = useRoute();
  const threads = marked === undefined ? {} : params.has('thread') ? { thread_ids: trace.threads[marked]?.id } : { ranks: params.get('rank') };
  const { data, error, loading } = useAnalysis<Stretch>('timeline', { ...scope, ...threads, longest: region, _people: true, _keys: 'thread_id,from_s,to_s' });
  const found = data?.rows[0];
  useEffect(() => {
    if (!found) return;
    const lane = laneOf(trace, found.thread_id);
    const view = around({ ...limits.whole, top: lane - lanesAround / 2, bottom: lane + lanesAround / 2 }, found.from_s, found.to_s);
    const pin = pinParams({ time: (found.from_s + found.to_s) / 2, lane }, trace, view);
    setParams({ longest: null, area: null, event: region, ...viewParams(view, limits), ...pin }, { replace: true });
  }, [found, trace, limits, region]);
  return (
    <div aria-busy={loading || found !== undefined}>
      <Notes notes={error ? [error.message] : data && !found ? data.notes : []} />
    </div>
  );
}
