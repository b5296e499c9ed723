import type { JSX } from 'preact';

import { Message } from '../ui/panel';

export function ProfileScreen(): JSX.Element {
  return <Message title="Profile" />;
}
