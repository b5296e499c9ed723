import type { JSX } from 'preact';

import { useArguments } from '../core/catalogue';
import { formatPercent, formatQuantity, inWords, visible } from '../core/format';
import { evidenceHref, runHref } from '../core/links';
import { useAnalysis } from '../core/load';
import type { Evidence } from '../core/result';
import { useTrial } from '../core/trial';
import { Icon } from '../ui/icon';
import { Options } from '../ui/options';
import { ResultPanel } from '../ui/panel';

interface Finding {
  readonly trial_id: number;
  readonly trial: string;
  readonly finding: string;
  readonly scope: string;
  readonly seconds: number | null;
  readonly share: number | null;
  readonly message: string;
  readonly command: string;
  readonly group: string | null;
}

function FindingItem({ finding, evidence }: { finding: Finding; evidence?: Evidence }): JSX.Element {
  const share = formatPercent(finding.share ?? NaN);
  const isOfThisRun = useTrial()?.id === finding.trial_id;
  return (
    <li class="finding">
      <div class="stake">
        <strong class="worse">{finding.seconds === null ? share : formatQuantity(finding.seconds, 's')}</strong>
        <span>{finding.seconds !== null && share} of the run</span>
      </div>
      <div class="account">
        <h3>
          {inWords(finding.finding)}
          {!isOfThisRun && (
            <span class="muted">
              {' in run '}
              <a href={runHref(finding.trial_id)}>{visible(finding.trial)}</a>
              {finding.group && `, ${visible(finding.group)}`}
            </span>
          )}
        </h3>
        <p>{visible(finding.message)}</p>
        <code class="muted">{visible(finding.command)}</code>
      </div>
      {evidence && (
        <a class="button" href={evidenceHref(evidence)}>
          See the evidence <Icon name="arrow" />
        </a>
      )}
    </li>
  );
}

function hintFor(findings: readonly Finding[]): string {
  const overlap = findings.length > 1 && findings.some(({ scope }) => scope !== 'run');
  return findings.length === 0 ? '' : `Each finding has the time that fixing it would save at best${overlap ? '. These times overlap, so do not add them up.' : ''}`;
}

/** The verdict on a run, a study or a history, and each finding with a link to its evidence. */
export function Findings(): JSX.Element {
  const load = useAnalysis<Finding>('diagnose', useArguments('diagnose'));
  const isOfOneRun = useTrial() !== undefined;
  return (
    <>
      <Options analysis="diagnose" main={['metric', isOfOneRun ? 'within' : 'group_by']} without={['trials']} />
      <ResultPanel title="Verdict" hint={hintFor(load.data?.rows ?? [])} class="verdict" load={load}>
        {({ rows, evidence }) => (
          <ol aria-label="Findings">
            {rows.map((finding, index) => (
              <FindingItem key={index} finding={finding} evidence={evidence[index]} />
            ))}
          </ol>
        )}
      </ResultPanel>
    </>
  );
}
