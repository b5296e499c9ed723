import type { JSX } from 'preact';

import { Message } from '../ui/panel';

export function TimelineScreen(): JSX.Element {
  return <Message title="Timeline" />;
}
