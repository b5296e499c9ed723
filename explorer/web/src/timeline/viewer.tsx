// One trace: its tracks on the left, and the exact numbers on the right.
import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';

import { counted, formatNumber, formatQuantity, visible } from '../core/format';
import { type Params, pick, useRoute } from '../core/router';
import { usePalette } from '../core/theme';
import { Command } from '../ui/command';
import { DownloadButton } from '../ui/controls';
import { Notes } from '../ui/notes';
import { Failure, Loading, Panel } from '../ui/panel';
import { useWidth } from '../ui/size';
import { areaIn, markedLane, requestFor, timeIn, useViewing, viewIn, viewParams, windowOf } from './address';
import { AreaProfile } from './area_profile';
import { arrowsOf } from './arrows';
import { type Box, clamp, type Limits } from './box';
import { KeyList } from './keys';
import { Lanes, usePictures } from './lanes';
import { Longest } from './longest';
import { Minimap } from './minimap';
import { usePaced } from './paced';
import { Plot } from './plot';
import type { Key, Links, Picture, Trace } from './replies';
import { StackPanel, Swatch } from './stack';
import { colouringIn, depthIn } from './toolbar';
import { CallsTrack, namesWidth, QueueTrack, Shares, Track } from './tracks';

const tallestLane = 28;
const mostCallRows = 100;

/** In the order of their time. It keeps to one line, so that a zoom does not move the lanes. */
function Legend({ keys, highlighted, onChoose }: { keys: readonly Key[]; highlighted: string | null; onChoose: (event: string | null) => void }): JSX.Element {
  return (
    <ul class="legend" aria-label="Legend">
      {keys.slice(0, 12).map((key) => (
        <li key={key.event}>
          <button type="button" tabIndex={-1} disabled={!key.is_region} title={visible(key.event)} onClick={() => onChoose(key.event === highlighted ? null : key.event)}>
            <Swatch of={key} />
            <span class="clip">{visible(key.name)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

function extentOf(view: Box, whole: Box): string {
  const lanes = view.bottom - view.top;
  const time = `${view.to - view.from < whole.to ? `${formatQuantity(view.to - view.from, 's')} of ` : ''}${formatQuantity(whole.to, 's')}`;
  return `${time}, ${lanes < whole.bottom ? `${formatNumber(lanes)} of ` : ''}${counted(whole.bottom, 'thread')}`;
}

const linkNotes = {
  all: undefined,
  preferred: "There are too many arrows to draw, so only the marked thread's are shown.",
  none: 'There are too many arrows to draw. Zoom in, or click a thread to see its own.',
};

export function Viewer({ trace, scope }: { trace: Trace; scope: Params }): JSX.Element {
  const { params } = useRoute();
  const measure = useRef<HTMLDivElement>(null);
  const width = useWidth(measure);
  const { font } = usePalette();
  const names = useMemo(() => namesWidth(trace, font), [trace, font]);
  const height = useMemo(() => Math.min(trace.threads.length * tallestLane, clamp(innerHeight - 460, 260, 1024)), [trace]);
  const limits = useMemo<Limits>(
    () => ({ whole: { from: 0, to: trace.length_s, top: 0, bottom: trace.threads.length }, fewestLanes: Math.floor(height / tallestLane) }),
    [trace, height],
  );
  const { whole } = limits;
  const viewing = useViewing(limits);
  const { view, settled, change } = viewing;
  const [highlighted, longest, at] = [params.get('event'), params.get('longest'), params.get('at')];
  const [marked, area, pinnedAt] = [markedLane(params, trace), areaIn(params, whole), timeIn(at)];
  const thread = marked === undefined ? undefined : trace.threads[marked];
  const pin = marked !== undefined && pinnedAt !== undefined ? { time: pinnedAt, lane: marked } : undefined;

  const named = { ...scope, ...pick(params, ['depth']) };
  const coloured = { ...named, color: colouringIn(params, trace) };
  const pictures = usePictures(trace, coloured, view, whole, { width, height }, highlighted);
  const picture = pictures.inView.latest ?? pictures.overview.latest;
  const calls = usePaced<Picture>('calls', thread && width > 0 ? { ...scope, ...windowOf(view, trace), thread_ids: thread.id, columns: Math.min(width, 4096), rows: mostCallRows } : null);
  const links = usePaced<Links>('links', trace.has_links && params.get('arrows') !== '0' ? { ...requestFor(view, trace, scope), prefer: thread?.id } : null);
  const arrows = useMemo(() => arrowsOf(links.latest?.links ?? [], trace, view, width, height), [links.latest, trace, view, width, height]);

  const loads = [pictures.inView, pictures.overview, pictures.under, calls, links];
  const busy = view !== settled || loads.some((load) => load.loading);
  const failed = pictures.inView.error && pictures.inView;
  const notes = [
    ...trace.notes,
    !viewIn(params, whole) && 'The address names a window that this trace does not have, so the whole run is shown.',
    (params.has('rank') || params.has('thread')) && !thread && 'The thread that the address names has no lane here.',
    picture && picture.threads_per_row > 1 && `Each row of pixels shows what filled most of ${picture.threads_per_row} threads' time. Turn the wheel over their names to zoom in.`,
    links.latest && linkNotes[links.latest.shown],
    ...(failed ? [] : loads.map((load) => load.error?.message)),
  ].filter((note): note is string => Boolean(note));

  const actions = (
    <>
      <span class={`spinner ${busy ? '' : 'idle'}`} />
      <button type="button" class="button quiet small" disabled={pictures.inView === pictures.overview} onClick={() => change(viewParams(whole, limits))}>
        Whole run
      </button>
      <KeyList />
      {['svg', 'pdf'].map((format) => (
        <DownloadButton key={format} small path={`/api/timeline.${format}`} params={requestFor(settled, trace, coloured)}>
          {format.toUpperCase()}
        </DownloadButton>
      ))}
    </>
  );
  return (
    <div class="timeline">
      <Panel title="Threads" hint={extentOf(view, whole)} actions={actions}>
        {longest && <Longest region={longest} trace={trace} scope={scope} marked={marked} limits={limits} />}
        <div class="timeline-body" style={{ '--names': `${names}px` }} aria-busy={busy}>
          <Track kind="keys">
            <div ref={measure}>
              <Legend keys={picture?.keys ?? []} highlighted={highlighted} onChoose={(event) => change({ event })} />
            </div>
          </Track>
          <Minimap whole={whole} viewing={viewing} width={width} picture={pictures.overview.latest} />
          <Plot
            {...{ trace, scope, limits, viewing, width, height, marked, pin, area, arrows }}
            depth={depthIn(params)}
            selects={params.get('drag') === 'select'}
            lanes={<Lanes {...{ trace, view, width, height, pictures, arrows, highlighted }} />}
          >
            <Track kind="shares" name="Share">
              <Shares view={view} width={width} height={40} picture={picture} highlighted={highlighted} />
            </Track>
            {picture?.ready_tasks && <QueueTrack view={view} width={width} picture={picture} />}
            {thread && <CallsTrack view={view} width={width} name={thread.name} picture={calls.latest?.first_thread_id === thread.id ? calls.latest : undefined} highlighted={highlighted} />}
          </Plot>
          {(failed ?? !picture) && <div class="cover">{failed?.error ? <Failure error={failed.error} retry={failed.retry} /> : <Loading />}</div>}
        </div>
        <Notes notes={notes} />
        {picture && <Command command={`${picture.command} --chart timeline.svg`} />}
      </Panel>
      <div class="stack">
        {pin && at && <StackPanel trace={trace} scope={scope} spot={pin} at={at} viewing={viewing} limits={limits} />}
        <AreaProfile trace={trace} scope={named} area={area} viewing={viewing} limits={limits} keys={picture?.keys} highlighted={highlighted} />
      </div>
    </div>
  );
}
