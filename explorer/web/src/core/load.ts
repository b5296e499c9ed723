import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';

import { ApiError, getJson, type RequestOptions } from './api';
import type { Result, Row } from './result';
import { type Params, queryString } from './router';
import { connected } from './session';

export interface Load<T> {
  /** The answer to the present question, and never to an earlier one. */
  readonly data?: T;
  /** While loading, the answer to the question before. */
  readonly stale?: T;
  readonly error?: ApiError;
  readonly loading: boolean;
  readonly retry?: () => void;
}

export function loaded<T>(data: T): Load<T> {
  return { data, loading: false };
}

export function asApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError(String(error), 'internal');
}

/**
 * Runs `load` whenever `key` changes, and aborts the run before. A null key loads nothing. What a lost
 * connection broke is loaded again when the server is back.
 */
export function useLoad<T>(key: string | null, load: (signal: AbortSignal) => Promise<T>): Load<T> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key: string; attempt: number; data?: T; error?: ApiError }>();
  const retry = () => setAttempt((count) => count + 1);

  useEffect(() => {
    if (key === null) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (data) => signal.aborted || setAnswer({ key, attempt, data }),
      (error: unknown) => signal.aborted || setAnswer({ key, attempt, error: asApiError(error) }),
    );
    return () => controller.abort();
  }, [key, attempt]);

  const lost = answer?.error?.kind === 'lost';
  useEffect(() => (lost ? connected.listen((isBack) => isBack && retry()) : undefined), [lost]);

  if (key === null) return { loading: false };
  if (answer?.key !== key || answer.attempt !== attempt) return { loading: true, stale: answer?.data };
  return { data: answer.data, error: answer.error, loading: false, retry };
}

/** Where replies come from. The HTML report, which has no server, provides its own. */
export const JsonSource = createContext<(path: string, params: Params, options: RequestOptions) => Promise<unknown>>(getJson);

/** Null parameters load nothing. */
export function useJson<T>(path: string, params: Params | null = {}): Load<T> {
  const source = useContext(JsonSource);
  return useLoad(params && `${path}?${queryString(params)}`, (signal) => source(path, params ?? {}, { signal }) as Promise<T>);
}

export function useAnalysis<R = Row>(analysis: string, params: Params | null): Load<Result<R>> {
  return useJson(`/api/${encodeURIComponent(analysis)}`, params);
}
