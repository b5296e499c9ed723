// Requests to the server. Aborting one cancels its work there.
import { type Params, queryString } from './router';
import { connected, setToken, token } from './session';

/** `kind` is the server's, such as 'usage' or 'not_available', or 'lost' if it did not answer. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly kind: string,
  ) {
    super(message);
  }
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
  /** Makes it a POST. */
  readonly body?: string;
}

/** The reply as `read` takes it. The connection can break during either step. */
export async function request<T>(
  path: string,
  params: Params,
  { signal, body }: RequestOptions,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const query = queryString(params);
  const sent = token.get();
  try {
    const response = await fetch(`.${path}${query && `?${query}`}`, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { Authorization: `Bearer ${sent ?? ''}` },
      body,
      signal,
    });
    connected.set(true);
    if (response.ok) return await read(response);
    if (response.status === 401 && sent === token.get()) setToken(null);
    const { error, kind } = (await response.json()) as { error: string; kind: string };
    throw new ApiError(error, kind);
  } catch (error) {
    if (!(error instanceof TypeError) || signal?.aborted) throw error;
    connected.set(false);
    throw new ApiError('The server does not answer.', 'lost');
  }
}

export function getJson<T>(path: string, params: Params = {}, options: RequestOptions = {}): Promise<T> {
  return request(path, params, options, (response) => response.json() as Promise<T>);
}

export function getBytes(path: string, params: Params = {}, options: RequestOptions = {}): Promise<ArrayBuffer> {
  return request(path, params, options, (response) => response.arrayBuffer());
}

/** A plain link cannot carry the token, so the file is fetched first. */
export function download(path: string, params: Params, options: RequestOptions = {}): Promise<void> {
  return request(path, params, options, async (response) => {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(await response.blob());
    link.download = /filename="([^"]+)"/.exec(response.headers.get('Content-Disposition') ?? '')?.[1] ?? path.replace(/.*\//, '');
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}
