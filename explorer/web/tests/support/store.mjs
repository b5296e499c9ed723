// Stores for the browser tests, filled by the built programs.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const build = resolve(process.env.PERFVAULT_BUILD ?? fileURLToPath(new URL('../../../../build', import.meta.url)));
export const corpus = process.env.PERFVAULT_CORPUS;
/** The options of a test or a suite that reads the corpus. */
export const needsCorpus = { skip: !corpus && 'PERFVAULT_CORPUS is not set' };

/** A new store, in a folder that goes when the process ends. */
export class Store {
  folder = mkdtempSync(join(tmpdir(), 'perfvault-page-'));
  path = join(this.folder, 'test.db');

  constructor() {
    process.on('exit', () => rmSync(this.folder, { recursive: true, force: true }));
  }

  /** Runs perfvault on it, and gives the standard output. */
  run(...words) {
    const options = { env: { ...process.env, PERFVAULT_DB: this.path }, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 };
    return execFileSync(join(build, 'perfvault'), words, options);
  }

  rows(...words) {
    return JSON.parse(this.run(...words, '--format', 'json'));
  }

  /** Writes an input beside the store, and gives its path. */
  write(name, content) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  import(application, experiment, ...pathsAndOptions) {
    this.run('import', '--app', application, '--experiment', experiment, ...pathsAndOptions);
  }

  /** Imports what `perfvault-simulate KIND` writes, as ocean/KIND. */
  simulate(kind, ...options) {
    const paths = execFileSync(join(build, 'perfvault-simulate'), [kind, join(this.folder, kind), ...options], { encoding: 'utf8' });
    this.import('ocean', kind, ...paths.trim().split('\n'));
  }
}
