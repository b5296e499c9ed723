// The call stack under the pointer, and the one that a click has pinned.
import type { JSX } from 'preact';

import { counted, formatQuantity, noValue, visible } from '../core/format';
import type { Params } from '../core/router';
import { usePalette } from '../core/theme';
import { Command } from '../ui/command';
import { Icon } from '../ui/icon';
import { Notes } from '../ui/notes';
import { Failure, Loading, Panel } from '../ui/panel';
import { Facts, Tooltip } from '../ui/tooltip';
import { unpinned, type Viewing, viewParams } from './address';
import { around, type Box, type Limits, type Spot } from './box';
import { colourOf } from './colours';
import { type Paced, usePaced } from './paced';
import { type Frame, type Key, type Link, type Stack, threadWithId, type Trace } from './replies';
import { formatTime, momentText } from './times';

const framesInTooltip = 10;

export function Swatch({ of }: { of?: Key }): JSX.Element {
  const palette = usePalette();
  return <i class="swatch" style={{ color: of ? colourOf(of, palette) : 'transparent' }} />;
}

function useStack(trace: Trace, scope: Params, thread: number, at: string): Paced<Stack> {
  return usePaced('stack', { trials: scope.trials, thread_ids: trace.threads[thread]?.id, at, communication: scope.communication, idle: scope.idle });
}

const nameOf = (trace: Trace, id: number) => visible(threadWithId(trace, id)?.name ?? '');
const lengthOf = ({ from_s, to_s }: Frame) => (from_s === null || to_s === null ? noValue : formatQuantity(to_s - from_s, 's'));

function StackHeading({ stack, trace, view }: { stack: Stack; trace: Trace; view: Box }): JSX.Element {
  return (
    <p class="stack-heading">
      <strong>{nameOf(trace, stack.thread_id)}</strong> <span class="muted">at {formatTime(stack.at_s, view)}</span> <span class="badge">{stack.activity ?? 'not traced'}</span>
    </p>
  );
}

function FrameLine({ frame }: { frame: Frame }): JSX.Element {
  return (
    <>
      <span class="depth">{frame.depth}</span>
      <Swatch of={frame} />
      <span class="clip">{visible(frame.name)}</span>
      <span class="length">{lengthOf(frame)}</span>
    </>
  );
}

function LinkFacts({ trace, link, view }: { trace: Trace; link: Link; view: Box }): JSX.Element {
  const facts: [string, string | null][] = [
    ['From', `${nameOf(trace, link.from_thread_id)} at ${formatTime(link.from_s, view)}`],
    ['To', `${nameOf(trace, link.to_thread_id)} at ${formatTime(link.to_s, view)}`],
    ['Took', formatQuantity(link.to_s - link.from_s, 's')],
    ['Size', link.bytes === null ? null : formatQuantity(link.bytes, 'B')],
    ['Tag', link.tag === null ? null : String(link.tag)],
  ];
  return (
    <div class="link-facts">
      <strong>{{ message: 'Message', launch: 'Launch', link: 'Link' }[link.kind]}</strong>
      <Facts facts={facts.filter(([, value]) => value !== null)} />
    </div>
  );
}

interface StackProps {
  trace: Trace;
  scope: Params;
  spot: Spot;
}

export function StackTooltip({ trace, scope, spot, view, link, x, y }: StackProps & { view: Box; link?: Link; x: number; y: number }): JSX.Element | null {
  const { latest: stack, error } = useStack(trace, scope, spot.lane, momentText(spot.time, trace, view));
  if (!stack || error) return null;
  const frames = stack.frames.slice(-framesInTooltip);
  const above = (frames[0]?.depth ?? 1) - 1;
  return (
    <Tooltip x={x} y={y}>
      <StackHeading stack={stack} trace={trace} view={view} />
      <ol class="frames">
        {above > 0 && <li class="muted">{counted(above, 'outer frame')}</li>}
        {frames.map((frame) => (
          <li key={frame.depth}>
            <FrameLine frame={frame} />
          </li>
        ))}
      </ol>
      {link && <LinkFacts trace={trace} link={link} view={view} />}
    </Tooltip>
  );
}

function stackNotes({ frames, is_sampled }: Stack): string[] {
  const notes = is_sampled && frames.length > 0 ? ['The trace holds samples, so a length may cover several calls in a row.'] : [];
  if (frames.some((frame) => lengthOf(frame) === noValue)) notes.push('A frame without a length begins or ends too far from here to look up.');
  return notes;
}

export function StackPanel({ trace, scope, spot, at, viewing, limits }: StackProps & { at: string; viewing: Viewing; limits: Limits }): JSX.Element {
  const { view, change } = viewing;
  const { latest: stack, error, retry, loading } = useStack(trace, scope, spot.lane, at);
  const zoomTo = ({ from_s, to_s }: Frame) => (from_s === null || to_s === null ? undefined : () => change(viewParams(around(view, from_s, to_s), limits)));
  const close = (
    <button type="button" class="button quiet small" aria-label="Close the call stack" onClick={() => change(unpinned)}>
      <Icon name="close" />
    </button>
  );
  if (error || !stack) {
    return (
      <Panel title="Call stack" actions={close}>
        {error ? <Failure error={error} retry={retry} /> : <Loading />}
      </Panel>
    );
  }
  return (
    <Panel title="Call stack" hint="A click zooms to a frame" actions={close}>
      <div class="pinned" aria-busy={loading} aria-live="polite">
        <StackHeading stack={stack} trace={trace} view={view} />
        {/* A reversed column starts scrolled to its end, where the innermost frame is. */}
        <div class="scrolled">
          <ol class="frames">
            {stack.frames.map((frame) => (
              <li key={frame.depth}>
                <button type="button" title={visible(frame.event)} disabled={!zoomTo(frame)} onClick={zoomTo(frame)}>
                  <FrameLine frame={frame} />
                </button>
              </li>
            ))}
          </ol>
        </div>
      </div>
      <Notes notes={stackNotes(stack)} />
      <Command command={stack.command} />
    </Panel>
  );
}
