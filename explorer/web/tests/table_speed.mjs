// Measures how a table scrolls and sorts at 1,000 and at 100,000 rows. It is no test, since it takes times.
// usage: scripts/web-env --browser node tests/table_speed.mjs
import { launchBrowser, settled, startServer } from './support/explorer.mjs';
import { Store } from './support/store.mjs';

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** Runs in the page. Each time is the milliseconds from an action until its rows are laid out. */
async function timeTable() {
  const box = document.querySelector('.table');
  const timed = async (act) => {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const start = performance.now();
    const drawn = new Promise((resolve) => new MutationObserver((_, observer) => resolve(observer.disconnect())).observe(box, { subtree: true, childList: true, characterData: true }));
    act();
    await drawn;
    box.getBoundingClientRect();
    return performance.now() - start;
  };
  const times = { scroll: [], numbers: [], names: [] };
  for (let step = 1; step <= 100; ++step) {
    times.scroll.push(
      await timed(() => {
        box.scrollTop = (((step * 37) % 101) / 101) * box.scrollHeight;
        box.dispatchEvent(new Event('scroll'));
      }),
    );
  }
  const [, name, number] = box.querySelectorAll('th button');
  for (let round = 0; round < 5; ++round) {
    times.numbers.push(await timed(() => number.click()));
    times.names.push(await timed(() => name.click()));
  }
  return times;
}

const store = new Store();
store.simulate('scaling', '--ranks', '2');
const server = await startServer(store.path);
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(server.address);
for (const rows of [1000, 100_000]) {
  const query = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows})
    SELECT i, 'region_' || (i * 7919 % 100003) AS name, i * 104729 % 99991 / 7.0 AS seconds, i % 97 AS calls, i % 13 AS depth FROM n`;
  await page.goto(`${server.origin}/#/sql?${new URLSearchParams({ q: query })}`);
  await page.locator(`table[aria-rowcount="${rows + 1}"]`).waitFor();
  await settled(page);
  const { scroll, numbers, names } = await page.evaluate(timeTable);
  console.log(`${rows} rows, medians: a jump of the scroll bar ${median(scroll).toFixed(1)} ms, sorting by a number ${median(numbers).toFixed(0)} ms, by a name ${median(names).toFixed(0)} ms`);
}
await browser.close();
await server.stop();
