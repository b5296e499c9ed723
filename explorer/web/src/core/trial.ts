// The run that a screen is about, as `show` describes it.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import type { Result, Value } from './result';

export interface Fact {
  readonly trial_id: number;
  readonly section: string;
  readonly key: string;
  readonly value: Value;
  readonly unit: string | null;
  readonly detail: string | null;
}

export interface Trial {
  readonly id: number;
  readonly application: string;
  readonly experiment: string;
  readonly name: string;
  readonly hasTrace: boolean;
  /** What `metric` may be. */
  readonly metrics: readonly string[];
  readonly shown: Result<Fact>;
}

export function factsIn(shown: Result<Fact>, section: string): Fact[] {
  return shown.rows.filter((fact) => fact.section === section);
}

export function trialFact(shown: Result<Fact>, key: string): Fact | undefined {
  return factsIn(shown, 'trial').find((fact) => fact.key === key);
}

export function trialOf(shown: Result<Fact>): Trial {
  const text = (key: string) => String(trialFact(shown, key)?.value ?? '');
  return {
    id: shown.rows[0]?.trial_id ?? 0,
    application: text('application'),
    experiment: text('experiment'),
    name: text('name'),
    hasTrace: trialFact(shown, 'trace_records') !== undefined,
    metrics: factsIn(shown, 'metric').map((fact) => fact.key),
    shown,
  };
}

export const CurrentTrial = createContext<Trial | undefined>(undefined);

/** Undefined while it loads, and where the address selects several trials. */
export function useTrial(): Trial | undefined {
  return useContext(CurrentTrial);
}
