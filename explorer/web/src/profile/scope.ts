// What the profile's panels are about.
import { type Params, pick, useRoute } from '../core/router';
import type { Trial } from '../core/trial';

export const measure = ['metric', 'within', 'from', 'to'];
export const rules = ['communication', 'idle', 'processor_threads'];

export interface Scope {
  /** One run or its repeats, with the metric and the focus. */
  readonly runs: Params;
  /** The run that a region's panels are about: of repeats, the newest. Undefined while it loads. */
  readonly trial?: Pick<Trial, 'id' | 'application' | 'experiment' | 'name' | 'hasTrace'> & Partial<Pick<Trial, 'shown'>>;
  readonly ofRepeats: boolean;
  /** In a report, which holds one answer for each panel and has no other screens. */
  readonly isFixed: boolean;
}

/** The named parameters of the address. */
export function useParams(...names: string[]): Params {
  return pick(useRoute().params, names);
}
