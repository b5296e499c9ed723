// The answers that explorer/html/profiles.cpp put in the file, in place of a server.
import { ApiError } from '../core/api';
import type { Result } from '../core/result';
import type { Params } from '../core/router';

type Answer = Result | { readonly error: string; readonly kind: string };

export interface StoredProfile {
  readonly id: number;
  readonly name: string;
  /** The metric and the focus, if they are not the usual ones. */
  readonly scope: string;
  readonly top: Answer;
  readonly tree: Answer;
  readonly bottom_up: Answer;
  /** Of the costliest regions. */
  readonly regions: readonly { readonly event: string; readonly calls: Answer; readonly threads?: Answer }[];
}

function answerTo(profile: StoredProfile, path: string, params: Params): Answer | undefined {
  if (path === '/api/top') return profile.top;
  if (path === '/api/tree') return params.bottom_up ? profile.bottom_up : profile.tree;
  const region = profile.regions.find(({ event }) => event === params.event);
  return path === '/api/calls' ? region?.calls : region?.threads;
}

export function sourceOf(profile: StoredProfile): (path: string, params: Params) => Promise<unknown> {
  return (path, params) => {
    const absence = `The report holds this only for the costliest regions. On the store, 'perfvault ${path.replace('/api/', '')}' gives it for any.`;
    const answer = answerTo(profile, path, params) ?? { error: absence, kind: 'not_available' };
    return 'error' in answer ? Promise.reject(new ApiError(answer.error, answer.kind)) : Promise.resolve(answer);
  };
}
