// The token that the server asks for, and whether the server answers.
import { Cell } from './cell';
import { href, navigate } from './router';

const storageKey = 'perfvault.token';

export const token = new Cell(sessionStorage.getItem(storageKey));
export const connected = new Cell(true);
/** Whether the server turned the last token down, as it does after a restart. */
export const refused = new Cell(false);

export function setToken(value: string | null): void {
  if (value) sessionStorage.setItem(storageKey, value);
  else sessionStorage.removeItem(storageKey);
  refused.set(!value);
  token.set(value);
}

/** From the address that the server prints, or from the token alone. */
export function tokenIn(text: string): string | null {
  return /(?:^|#token=)([\w-]+)$/.exec(text.trim())?.[1] ?? null;
}

function takeTokenFromAddress(view: string): void {
  if (!location.hash.startsWith('#token=')) return;
  setToken(tokenIn(location.hash));
  navigate(view.startsWith('#/') ? view : href('archive'), { replace: true });
}

export function startSession(): void {
  takeTokenFromAddress('');
  addEventListener('hashchange', (event) => takeTokenFromAddress(new URL(event.oldURL).hash));

  // A link opened in a new tab starts with an empty sessionStorage, so it asks this origin's other tabs.
  const tabs = new BroadcastChannel(storageKey);
  tabs.onmessage = ({ data }: MessageEvent<string | null>) => {
    if (data === null && token.get()) tabs.postMessage(token.get());
    else if (data !== null && !token.get()) setToken(data);
  };
  if (!token.get()) tabs.postMessage(null);
}
