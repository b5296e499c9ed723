// Measures a call tree and its flame graph at 1,000 and at 100,000 contexts. It is no test, since it takes times.
// usage: scripts/web-env --browser node tests/tree_speed.mjs
import { launchBrowser, settled, startServer } from './support/explorer.mjs';
import { importSolver, serveWideTree } from './support/profiles.mjs';
import { Store } from './support/store.mjs';

/** Each runs in the page, and undoes or continues what its last step did. */
const actions = {
  tree: {
    'a jump of the scroll bar': (step) => {
      const box = document.querySelector('.table');
      box.scrollTop = (((step * 7) % 20) / 20) * box.scrollHeight;
      box.dispatchEvent(new Event('scroll'));
    },
    'closing or opening a row': () => document.querySelectorAll('button.twist')[1].click(),
    sorting: () => document.querySelectorAll('th button')[2].click(),
  },
  flame: {
    'zooming in or out': (step) => {
      const canvas = document.querySelector('.flame canvas');
      const { x, y } = canvas.getBoundingClientRect();
      canvas.dispatchEvent(new MouseEvent('click', { clientX: x + 2, clientY: y + (step % 2 ? 50 : 5) }));
    },
  },
};

/** The median milliseconds from an action until the page is laid out again. */
async function timed(page, action) {
  const times = [];
  for (let step = 1; step <= 20; ++step) {
    const source = `(async () => { const start = performance.now(); (${action})(${step}); await null; await null; document.body.getBoundingClientRect(); return performance.now() - start; })()`;
    times.push(await page.evaluate(source));
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

const store = new Store();
importSolver(store, 'speed', 'run');
const server = await startServer(store.path);
const browser = await launchBrowser();
for (const leaves of [10, 1000]) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await serveWideTree(page, 100, leaves);
  await page.goto(server.address);
  const medians = [];
  for (const [view, ofView] of Object.entries(actions)) {
    await page.goto(`${server.origin}/#/profile?trials=@1&view=${view}&expand=all`);
    await settled(page);
    for (const [name, action] of Object.entries(ofView)) medians.push(`${name} ${(await timed(page, action)).toFixed(1)} ms`);
  }
  console.log(`${100 * leaves} contexts, medians: ${medians.join(', ')}`);
  await page.close();
}
await browser.close();
await server.stop();
