// The addresses by which one screen leads to another.
import type { Evidence } from './result';
import { href, type Params } from './router';

/** What narrows a selection of trials. */
export const filterNames = ['tag', 'since', 'until', 'last'];

/** A selection that starts with @ names ids, so that letter gives way to a wildcard. */
export function selectionOf(application: string, experiment?: string): string {
  return application.replace(/^@/, '*@') + (experiment === undefined ? '' : `/${experiment}`);
}

export function idsSelection(ids: readonly number[]): string {
  return ids.map((id) => `@${id}`).join(',');
}

export function isOneRun(selections: readonly string[]): boolean {
  return selections.length === 1 && /^@\d+$/.test(selections[0] ?? '');
}

export function runHref(id: number, screen = 'run', more: Params = {}): string {
  return href(screen, { trials: `@${id}`, ...more });
}

export function analysisHref(analysis: string, params: Params): string {
  return href(`analysis/${analysis}`, params);
}

/** The screen that is made for the analysis, or else the one that shows any. */
export function evidenceHref({ analysis, arguments: given }: Evidence): string {
  const { by, ...rest } = given;
  if (analysis === 'threads') return href('profile', { ...given, sorted: null });
  if (analysis === 'timeline') return href('timeline', given);
  if (analysis === 'history' || analysis === 'changes') return href('history', rest);
  if (analysis === 'scaling') return href('study', { ...given, view: given.pop ? 'pop' : by ? 'loss' : null, pop: null });
  return analysisHref(analysis, given);
}
