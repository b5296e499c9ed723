import { useEffect, useReducer, useRef } from 'preact/hooks';

import { type Load, useJson } from '../core/load';
import { type Params, queryString } from '../core/router';

/** An answer that takes longer is given up for the newest question. */
const patienceMs = 400;

export interface Paced<T> extends Load<T> {
  /** The newest answer, even if it is to an earlier question. */
  readonly latest?: T;
}

/**
 * For questions that change faster than they are answered. To abort each for the next would show nothing
 * until the pointer rests, so one is let finish, and those in between are never asked.
 */
export function usePaced<T>(route: string, params: Params | null): Paced<T> {
  const asked = useRef({ params, since: 0, loading: false });
  const isSame = (other: Params | null) => (other && queryString(other)) === (params && queryString(params));
  if (!isSame(asked.current.params) && (!params || !asked.current.loading || performance.now() - asked.current.since > patienceMs)) {
    asked.current = { params, since: performance.now(), loading: true };
  }
  const load = useJson<T>(`/page/timeline/${route}`, asked.current.params);
  asked.current.loading = load.loading;
  const isBehind = !isSame(asked.current.params);

  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    if (!isBehind) return undefined;
    const timer = setTimeout(redraw, load.loading ? patienceMs : 0);
    return () => clearTimeout(timer);
  }, [isBehind, load.loading]);

  // A lost connection leaves the last picture in place.
  const latest = useRef<T>();
  latest.current = params ? (load.data ?? latest.current) : undefined;
  return isBehind ? { loading: true, latest: latest.current } : { ...load, latest: latest.current };
}
