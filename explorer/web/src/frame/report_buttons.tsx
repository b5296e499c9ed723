import type { JSX } from 'preact';

import type { Params } from '../core/router';
import { DownloadButton } from '../ui/controls';

export function ReportButtons({ params }: { params: Params }): JSX.Element {
  return (
    <>
      <DownloadButton path="/api/-/report.pdf" params={params}>
        PDF report
      </DownloadButton>
      <DownloadButton path="/api/-/report.html" params={params}>
        HTML
      </DownloadButton>
    </>
  );
}
