import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';

import { request } from '../core/api';
import { useLoad } from '../core/load';
import { type Params, queryString } from '../core/router';
import { Loaded } from './panel';
import { useWidth } from './size';

/** Makes a figure's 8 points of text as large as the page's small text. */
const pixelsPerPoint = 1.5;
const mostPixels = 1100;

/** The figure that `--chart` writes, drawn by the server. `path` is such as /api/scaling. */
export function Chart({ path, params, body, label }: { path: string; params: Params; body?: string; label: string }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  // In steps, so that resizing the window does not ask for a figure at every pixel.
  const points = Math.floor(Math.min(useWidth(box), mostPixels) / pixelsPerPoint / 30) * 30;
  const sized = { ...params, size: `${Math.max(points, 300)}pt` };
  const image = useLoad(points > 0 ? `${path}?${queryString(sized)}\n${body}` : null, (signal) =>
    request(`${path}.svg`, sized, { signal, body }, async (response) => `data:image/svg+xml,${encodeURIComponent(await response.text())}`),
  );
  return (
    <figure class="chart">
      <div ref={box}>
        <Loaded load={image}>{(address) => <img src={address} alt={label} width={Math.max(points, 300) * pixelsPerPoint} />}</Loaded>
      </div>
    </figure>
  );
}
