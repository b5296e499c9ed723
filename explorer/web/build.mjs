// Bundles the explorer and the HTML report. usage: node build.mjs OUTDIR
import { copyFile, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

if (process.argv.length !== 3) {
  console.error('usage: node build.mjs OUTDIR');
  process.exit(2);
}
const outdir = resolve(process.argv[2]);
const root = fileURLToPath(new URL('.', import.meta.url));

async function licenceOf(name) {
  const text = await readFile(join(root, 'node_modules', name, 'LICENSE'), 'utf8');
  return `/*! Includes ${name}.\n\n${text.trim()}\n*/`;
}

await build({
  absWorkingDir: root,
  entryPoints: { app: 'src/main.tsx', report: 'src/report/main.tsx' },
  outdir,
  bundle: true,
  minify: true,
  format: 'iife',
  target: ['chrome100', 'firefox102', 'safari16'],
  banner: { js: `${await licenceOf('preact')}\n${await licenceOf('uplot')}`, css: await licenceOf('uplot') },
  logLevel: 'warning',
});
await copyFile(join(root, 'src/index.html'), join(outdir, 'index.html'));
