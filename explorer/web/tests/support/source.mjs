import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

/** A module of src/ that needs no browser, such as 'core/format.ts'. */
export async function importSource(path) {
  const entryPoints = [fileURLToPath(new URL(`../../src/${path}`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
