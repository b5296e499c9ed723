import './styles/index.css';
import './styles/frame.css';
import './styles/screens.css';

import { render } from 'preact';

import { App } from './app';
import { startSession } from './core/session';

startSession();
render(<App />, document.body);
