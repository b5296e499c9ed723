import type { JSX } from 'preact';

import { Message } from '../ui/panel';

export function CompareScreen(): JSX.Element {
  return <Message title="Compare" />;
}
