// The analyses as the registry describes them.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import { pick, useRoute } from './router';

export interface Parameter {
  readonly name: string;
  readonly type: string;
  readonly help: string;
  readonly default: string | null;
  readonly choices: readonly string[];
  readonly is_operand: boolean;
  readonly is_required: boolean;
  readonly repeats: boolean;
}

export interface Analysis {
  readonly name: string;
  readonly summary: string;
  readonly details: string;
  readonly parameters: readonly Parameter[];
}

export const Catalogue = createContext<readonly Analysis[]>([]);

export function useParameters(analysis: string): readonly Parameter[] {
  return useContext(Catalogue).find(({ name }) => name === analysis)?.parameters ?? [];
}

/** Those of the address's parameters that the analysis takes. */
export function useArguments(analysis: string): Record<string, string[]> {
  return pick(useRoute().params, useParameters(analysis).map(({ name }) => name));
}
