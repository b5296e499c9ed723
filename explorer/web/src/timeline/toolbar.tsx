import type { JSX } from 'preact';

import { visible } from '../core/format';
import { hrefWith, setParams, useRoute } from '../core/router';
import { Checkbox, Select, TextField } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Tabs } from '../ui/tabs';
import type { Trace } from './replies';

export function depthIn(params: URLSearchParams): number | undefined {
  return params.has('depth') ? Number(params.get('depth')) : undefined;
}

/** The default must not follow the threads in view, or a zoom could change the colours. */
export function colouringIn(params: URLSearchParams, trace: Trace): string {
  return params.get('color') ?? (params.has('depth') ? 'function' : trace.color);
}

function DepthControl({ trace, depth }: { trace: Trace; depth: number | undefined }): JSX.Element {
  const slide = (level: number) => setParams({ depth: level <= trace.depth && level }, { replace: depth !== undefined });
  return (
    <label class="control depth-control" title="The frame that names each stack, where 1 is the outermost. At the right end, it is the MPI call or else the innermost frame.">
      <span>Depth</span>
      <input type="range" aria-label="Depth" aria-valuetext={String(depth ?? 'innermost')} min={1} max={trace.depth + 1} value={depth ?? trace.depth + 1} onInput={(event) => slide(event.currentTarget.valueAsNumber)} />
      <output>{depth ?? 'innermost'}</output>
    </label>
  );
}

function Chip({ name, label, value }: { name: string; label: string; value: string }): JSX.Element {
  return (
    <span class="badge better chip">
      <span class="muted">{label}</span>
      <span class="clip" title={visible(value)}>
        {visible(value)}
      </span>
      <button type="button" aria-label={`Clear ${label.toLowerCase()}`} onClick={() => setParams({ [name]: null, longest: null })}>
        <Icon name="close" />
      </button>
    </span>
  );
}

const chips = { thread_ids: 'Thread ids', within: 'Within', event: 'Highlight' };

/** Without a trace, it has just what may have kept the trace from loading. */
export function Toolbar({ trace }: { trace?: Trace }): JSX.Element {
  const { params } = useRoute();
  const event = params.get('event');
  const drags = [
    { id: 'pan', label: 'Pan', href: hrefWith({ drag: null }), title: 'A drag moves the view' },
    { id: 'select', label: 'Select', href: hrefWith({ drag: 'select' }), title: 'A drag selects an area' },
  ];
  return (
    <div class="toolbar timeline-toolbar">
      {trace && <Tabs label="What a drag does" segments tabs={drags} current={params.get('drag') ?? 'pan'} />}
      {trace && <Select label="Colour" value={colouringIn(params, trace)} options={['function', 'task', 'activity']} onChange={(color) => setParams({ color })} />}
      {trace && trace.depth > 1 && <DepthControl trace={trace} depth={depthIn(params)} />}
      <TextField label="Ranks" placeholder="all" title="Such as 0-15,32" value={params.get('ranks') ?? ''} onChange={(ranks) => setParams({ ranks, lanes: null, area: null })} />
      {trace?.has_links && <Checkbox label="Arrows" title="Messages, and launches of GPU work" checked={params.get('arrows') !== '0'} onChange={(shown) => setParams({ arrows: !shown && '0' })} />}
      <span class="spacer" />
      {Object.entries(chips).map(([name, label]) => params.has(name) && <Chip key={name} name={name} label={label} value={params.get(name) ?? ''} />)}
      {trace && event && (
        <button type="button" class="button primary" title="Go to where it ran longest without a break, on the marked thread if there is one" onClick={() => setParams({ longest: event })}>
          Longest stretch
        </button>
      )}
    </div>
  );
}
