// What the page shows without a token, and while the server does not answer.
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { getJson } from '../core/api';
import { useCell } from '../core/cell';
import { connected, refused, setToken, tokenIn } from '../core/session';
import { Icon } from '../ui/icon';
import { Brand } from './top_bar';

const retryMilliseconds = 2000;

export function ConnectionBanner(): JSX.Element | null {
  const isConnected = useCell(connected);
  useEffect(() => {
    if (isConnected) return undefined;
    // Any answer marks the server as back, and a failure leaves things as they are.
    const timer = setInterval(() => void getJson('/api/-/store').catch(() => undefined), retryMilliseconds);
    return () => clearInterval(timer);
  }, [isConnected]);
  if (isConnected) return null;
  return (
    <div class="banner" role="alert">
      <Icon name="warning" />
      <span>
        <strong>The connection is lost.</strong> The SSH tunnel may have closed, or <code>perfvault serve</code> has stopped. This view comes back when the server does.
      </span>
    </div>
  );
}

/** The address stays as it is, so that a link from a colleague opens once the token is given. */
export function Gate(): JSX.Element {
  const wasRefused = useCell(refused);
  const [text, setText] = useState('');
  const given = tokenIn(text);
  const submit = (event: Event) => {
    event.preventDefault();
    setText('');
    setToken(given);
  };
  return (
    <main class="gate panel">
      <Brand />
      <h1>{wasRefused ? 'The server did not accept the token' : 'This page needs a token'}</h1>
      <p>
        Each start of <code>perfvault serve</code> prints an address with a new token. Paste that address here, and this view opens.
      </p>
      <form onSubmit={submit}>
        <input type="password" aria-label="Address or token" placeholder="http://127.0.0.1:…/#token=…" autocomplete="off" autofocus value={text} onInput={(event) => setText(event.currentTarget.value)} />
        <button type="submit" class="button primary" disabled={!given}>
          Open
        </button>
      </form>
    </main>
  );
}
