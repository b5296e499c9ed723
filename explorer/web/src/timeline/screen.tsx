import './timeline.css';

import type { JSX } from 'preact';

import { visible } from '../core/format';
import { useJson } from '../core/load';
import { queryString, useRoute } from '../core/router';
import { useTrial } from '../core/trial';
import { Failure, Loading, Message, Panel } from '../ui/panel';
import { scopeOf } from './address';
import type { Trace } from './replies';
import { Toolbar } from './toolbar';
import { Viewer } from './viewer';

function NoTrace({ reason }: { reason: string }): JSX.Element {
  return (
    <Message title="No timeline" icon="info">
      <p>{reason}.</p>
      <p>A timeline needs a trace: OTF2 from Score-P or EZTrace, an HPCToolkit database with traces, a Paje file from StarPU or SimGrid, or the trace of a GPU profiler.</p>
    </Message>
  );
}

export function TimelineScreen(): JSX.Element {
  const { params } = useRoute();
  const trial = useTrial();
  const scope = trial ? scopeOf(params, trial.id) : null;
  const { data: trace, stale, error, retry } = useJson<Trace>('/page/timeline/threads', scope);
  if (scope && trace && trace.length_s > 0) {
    return (
      <>
        <Toolbar trace={trace} />
        <Viewer key={queryString(scope)} trace={trace} scope={scope} />
      </>
    );
  }
  const isNarrowed = ['ranks', 'thread_ids', 'within'].some((name) => params.has(name));
  return (
    <>
      {(stale ?? isNarrowed) && <Toolbar trace={stale} />}
      <Panel>
        {trace && <NoTrace reason="All the records of this trace have the same time" />}
        {error && (error.kind === 'not_available' && !params.has('within') ? <NoTrace reason={visible(error.message)} /> : <Failure error={error} retry={retry} />)}
        {!trace && !error && <Loading />}
      </Panel>
    </>
  );
}
