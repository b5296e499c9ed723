// The two selections of a comparison, and the way from it to a profile.
import type { JSX } from 'preact';

import { visible } from '../core/format';
import { filterNames, isOneRun, runHref } from '../core/links';
import { useAnalysis } from '../core/load';
import { type Params, pick, useRoute } from '../core/router';
import { type Fact, type Trial, trialOf } from '../core/trial';
import { askAnew } from '../profile/controls';
import { measure } from '../profile/scope';
import { TextField } from '../ui/controls';

export type Side = 'a' | 'b';
export const sideFilters = [...filterNames, ...filterNames.flatMap((name) => [`a_${name}`, `b_${name}`])];

export function useNewest(side: Side): Trial | undefined {
  const { params } = useRoute();
  const own = (name: string) => params.get(`${side}_${name}`) ?? params.get(name);
  const selection = { trials: params.get(side), tag: [...params.getAll('tag'), ...params.getAll(`${side}_tag`)], since: own('since'), until: own('until'), last: 1 };
  const { data } = useAnalysis<Fact>('show', selection.trials ? selection : null);
  return data && trialOf(data);
}

/** The region in the newest run of B, or of A if it has vanished. */
export type ProfileLink = (region: { readonly event: string; readonly status: string }, more?: Params) => string | undefined;

export function profileLink(newest: Readonly<Record<Side, Trial | undefined>>, params: URLSearchParams): ProfileLink {
  return ({ event, status }, more) => {
    const trial = newest[status === 'vanished' ? 'a' : 'b'];
    return trial && status !== 'rest' ? runHref(trial.id, 'profile', { ...pick(params, measure), event, ...more }) : undefined;
  };
}

function SideField({ side, newest }: { side: Side; newest?: Trial }): JSX.Element {
  const value = useRoute().params.get(side) ?? '';
  return (
    <div class="side">
      <TextField label={side === 'a' ? 'A, the baseline' : 'B'} placeholder="application/experiment, or @id" value={value} onChange={(chosen) => askAnew({ [side]: chosen })} />
      {newest && (
        <span class="clip muted">
          {!isOneRun([value]) && 'Newest run: '}
          <a href={runHref(newest.id)}>{visible(`${newest.application}/${newest.experiment}/${newest.name}`)}</a>
        </span>
      )}
    </div>
  );
}

export function Sides({ newest }: { newest: Readonly<Record<Side, Trial | undefined>> }): JSX.Element {
  const { params } = useRoute();
  const swapped = ['', ...filterNames.map((name) => `_${name}`)].flatMap((ending) => [
    [`a${ending}`, params.getAll(`b${ending}`)] as const,
    [`b${ending}`, params.getAll(`a${ending}`)] as const,
  ]);
  return (
    <div class="sides">
      <SideField side="a" newest={newest.a} />
      <button type="button" class="button" title="Exchange A and B" onClick={() => askAnew(Object.fromEntries(swapped))}>
        Swap
      </button>
      <SideField side="b" newest={newest.b} />
    </div>
  );
}
