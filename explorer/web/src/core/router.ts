// Every view and its state is an address: #/SCREEN?NAME=VALUE. The fragment never reaches the server.
import { Cell, useCell } from './cell';

type Scalar = string | number | boolean | null | undefined;
/** Null, undefined, false and '' leave a parameter out. A list repeats it. */
export type Params = Readonly<Record<string, Scalar | readonly Scalar[]>>;

export interface Route {
  readonly screen: string;
  readonly params: URLSearchParams;
}

export function queryString(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries(params)) {
    for (const value of [values].flat()) {
      if (value != null && value !== false && value !== '') query.append(name, value === true ? '1' : String(value));
    }
  }
  return query.toString();
}

export function href(screen: string, params: Params = {}): string {
  // These need no escape in a fragment, and people read and type selections.
  const query = queryString(params).replace(/%(40|2F|2C|3A)/g, decodeURIComponent);
  return `#/${screen}${query && `?${query}`}`;
}

function parse(hash: string): Route {
  const [, screen, query] = /^#\/([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { screen: screen || 'archive', params: new URLSearchParams(query) };
}

const route = new Cell(parse(location.hash));
addEventListener('hashchange', () => route.set(parse(location.hash)));

export function useRoute(): Route {
  return useCell(route);
}

/** With `replace`, Back skips the view that is left: for typing, sorting and dragging. */
export function navigate(address: string, { replace = false } = {}): void {
  if (address === location.hash) return;
  if (replace) history.replaceState(history.state, '', address);
  else history.pushState(null, '', address);
  route.set(parse(address));
}

/** The named parameters, or all, to hand on to a link or a request. */
export function pick(params: URLSearchParams, names: Iterable<string> = params.keys()): Record<string, string[]> {
  return Object.fromEntries([...names].filter((name) => params.has(name)).map((name) => [name, params.getAll(name)]));
}

/** This view's address, with some parameters changed. */
export function hrefWith(changes: Params): string {
  const { screen, params } = route.get();
  return href(screen, { ...pick(params), ...changes });
}

export function setParams(changes: Params, options: { replace?: boolean } = {}): void {
  navigate(hrefWith(changes), options);
}
