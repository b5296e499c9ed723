import assert from 'node:assert/strict';
import { describe, it } from 'node:test';

import { explorerFor, settled, viewOf } from './support/explorer.mjs';
import { importSource } from './support/source.mjs';

const strange = '<img src=x onerror=alert(1)>';

/**
 * Ten seconds on four ranks. Under main, rank R is in solve until R + 3 s, in MPI_Recv until 7 s, and then
 * in a function with a strange name. Rank 0 sends to rank 3 at 3 s, and it arrives at 7 s.
 */
function plantedTrace() {
  const definitions = [
    ['DefineContainerType', 'Alias string', 'Type string', 'Name string'],
    ['DefineStateType', 'Alias string', 'Type string', 'Name string'],
    ['DefineLinkType', 'Alias string', 'Type string', 'StartContainerType string', 'EndContainerType string', 'Name string'],
    ['CreateContainer', 'Time date', 'Alias string', 'Type string', 'Container string', 'Name string'],
    ['PushState', 'Time date', 'Type string', 'Container string', 'Value string'],
    ['PopState', 'Time date', 'Type string', 'Container string'],
    ['StartLink', 'Time date', 'Type string', 'Container string', 'Value string', 'StartContainer string', 'Key string'],
    ['EndLink', 'Time date', 'Type string', 'Container string', 'Value string', 'EndContainer string', 'Key string'],
  ];
  const lines = definitions.flatMap(([name, ...fields], id) => [`%EventDef Paje${name} ${id}`, ...fields.map((field) => `% ${field}`), '%EndEventDef']);
  lines.push('0 P 0 Process', '1 S P State', '2 L 0 P P MPI_LINK');
  for (const rank of [0, 1, 2, 3]) {
    const [push, pop] = [(time, name) => `4 ${time} S p${rank} "${name}"`, (time) => `5 ${time} S p${rank}`];
    lines.push(`3 0 p${rank} P 0 rank-${rank}`, push(0, 'main'), push(0, 'solve'), pop(rank + 3), push(rank + 3, 'MPI_Recv'), pop(7), push(7, strange), pop(10), pop(10));
  }
  return `${[...lines, '6 3 L 0 PTP p0 k', '7 7 L 0 PTP p3 k'].join('\n')}\n`;
}

/** The place on the page of a time on a lane, while the whole run is in view. */
async function place(page, seconds, lane) {
  const { x, y, width, height } = await page.locator('.lanes canvas').boundingBox();
  return [x + (width * seconds) / 10, y + (height * (lane + 0.5)) / 4];
}

/** Near the top of the lane, where no name is written. */
function colourAt(page, fraction, lane) {
  return page.locator('.lanes canvas').evaluate(
    (canvas, [x, y]) => `rgb(${canvas.getContext('2d').getImageData(x * canvas.width, y * canvas.height, 1, 1).data.slice(0, 3).join(', ')})`,
    [fraction, (lane + 0.12) / 4],
  );
}

const legendColour = (page, name) => page.locator('.legend li', { hasText: name }).locator('.swatch').evaluate((swatch) => swatch.style.color);
const cells = (page) => page.getByLabel('Functions').locator('tbody tr').evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
const near = (text, expected, margin = 0.03) => assert.ok(Math.abs(Number(text) - expected) < margin, `${text} is not ${expected}`);

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
  await settled(page);
}

describe('the timeline', () => {
  const explorer = explorerFor((store) => {
    store.import('planted', 'trace', store.write('planted.trace', plantedTrace()));
    store.import('planted', 'profile', store.write('planted.folded', 'main;solve 3\n'));
  });
  const ask = async (route) => {
    const reply = await fetch(`${explorer.server.origin}/page/timeline/${route}`, { headers: { Authorization: `Bearer ${explorer.server.token}` } });
    return { status: reply.status, ...(await reply.json()) };
  };

  it('gives as many pixels as were asked for, in the colours of the chart', async () => {
    const { keys, pixels, command } = await ask('lanes?trials=@1&columns=10&rows=4');
    const letters = [...Buffer.from(pixels, 'base64')].map((key) => keys[key].name[0]).join('');
    assert.deepEqual(letters.match(/.{10}/g), ['sssMMMM<<<', 'ssssMMM<<<', 'sssssMM<<<', 'ssssssM<<<']);
    assert.match(command, /^perfvault timeline @1/);
    const chart = await (await fetch(`${explorer.server.origin}/api/timeline.svg?trials=@1`, { headers: { Authorization: `Bearer ${explorer.server.token}` } })).text();
    const fills = [...chart.matchAll(/rgb\(([\d.]+)%, ?([\d.]+)%, ?([\d.]+)%\)/g)].map(([, ...levels]) => `#${Buffer.from(levels.map((level) => Math.round(level * 2.55))).toString('hex')}`);
    for (const { color } of keys) assert.ok(fills.includes(color), color);
    for (const refused of ['lanes?trials=@1&columns=5000&rows=4', 'lanes?trials=@1&columns=10', 'stack?trials=@1&at=1', 'threads']) assert.equal((await ask(refused)).status, 400, refused);
  });

  it('draws each call where it ran, with names as text', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1&arrows=0');
    assert.equal(await colourAt(page, 0.45, 0), await legendColour(page, 'MPI_Recv'));
    assert.equal(await colourAt(page, 0.45, 3), await legendColour(page, 'solve'));
    assert.deepEqual(await cells(page), [['solve', '18.0 s', '45.0%'], [strange, '12.0 s', '30.0%'], ['MPI_Recv', '10.0 s', '25.0%']]);
    await page.getByLabel('Depth').fill('1');
    await settled(page);
    assert.deepEqual(await cells(page), [['main', '40.0 s', '100.0%']]);
    assert.equal(await colourAt(page, 0.45, 3), await legendColour(page, 'main'));
  });

  it('zooms and pans by wheel, keys, drag and minimap, and goes back', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1');
    await page.mouse.move(...(await place(page, 8, 1)));
    await page.mouse.wheel(0, -240);
    await page.waitForURL(/from=/);
    near(viewOf(page).from, 4);
    near(viewOf(page).to, 9);
    await settled(page);
    assert.equal(await colourAt(page, 0.1, 1), await legendColour(page, 'MPI_Recv'));
    assert.match(await page.locator('.command code').first().textContent(), /--from [34][.\d]* --to [89]/);
    await page.keyboard.press('a');
    await settled(page);
    near(viewOf(page).from, 3);
    await drag(page, await place(page, 2, 1), await place(page, 6, 1));
    near(viewOf(page).from, 1);
    const map = await page.locator('.minimap canvas').boundingBox();
    await drag(page, [map.x + 0.7 * map.width, map.y + 9], [map.x + 0.9 * map.width, map.y + 9]);
    near(viewOf(page).from, 7);
    near(viewOf(page).to, 9);
    await page.keyboard.press('0');
    assert.deepEqual(viewOf(page), { screen: 'timeline', trials: '@1' });
    await page.goBack();
    await settled(page);
    assert.deepEqual((await cells(page))[0][0], strange);
  });

  it('shows the stack or the message under the pointer, and pins a stack', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1');
    await page.mouse.move(...(await place(page, 5, 1.5)));
    await page.getByRole('tooltip').getByText('Message').waitFor();
    assert.match(await page.getByRole('tooltip').textContent(), /rank-0 at 3\.00 s.*rank-3 at 7\.00 s/);
    await page.mouse.move(...(await place(page, 6, 1)));
    await page.getByRole('tooltip').getByText('MPI_Recv').waitFor();
    await page.mouse.click(...(await place(page, 6, 1)));
    await settled(page);
    const frames = page.getByRole('region', { name: 'Call stack' }).locator('.frames button');
    assert.deepEqual(await frames.allTextContents(), ['1main10.0 s', '2MPI_Recv3.00 s']);
    await page.keyboard.press('ArrowUp');
    await settled(page);
    assert.equal(await frames.last().textContent(), '2MPI_Recv4.00 s');
    await frames.last().click();
    assert.deepEqual([viewOf(page).from, viewOf(page).to], ['2', '8']);
  });

  it("gives a selected area's profile, which its command gives too", async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1');
    await page.keyboard.down('Shift');
    await drag(page, await place(page, 2, 1), await place(page, 6, 2));
    const [from, to, lanes] = viewOf(page).area.split(',');
    near(from, 2);
    near(to, 6);
    assert.equal(lanes, '1-2');
    await page.goto(page.url().replace(/area=.*/, 'area=2,6,1-2'));
    await settled(page);
    assert.deepEqual(await cells(page), [['solve', '5.00 s', '62.5%'], ['MPI_Recv', '3.00 s', '37.5%']]);
    const command = await page.getByRole('region', { name: 'Selection' }).locator('code').textContent();
    assert.deepEqual(explorer.store.rows(...command.split(' ').slice(1)).map((row) => row.sum_s), [5, 3]);
  });

  it('leads from a function and a rank to the moment', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1&event=MPI_Recv&rank=2');
    assert.equal(await page.locator('.lane-name.marked').textContent(), 'rank-2');
    assert.equal(await colourAt(page, 0.6, 0), await legendColour(page, 'MPI_Recv'));
    assert.notEqual(await colourAt(page, 0.1, 3), await legendColour(page, 'solve'));
    await page.getByRole('button', { name: 'Longest stretch' }).click();
    await page.getByRole('region', { name: 'Call stack' }).waitFor();
    assert.deepEqual([viewOf(page).from, viewOf(page).to, viewOf(page).at], ['4.5', '7.5', '6']);
    await page.goBack();
    assert.equal(viewOf(page).rank, '2');
  });

  it('says why there is nothing to draw, and lets a wrong choice be mended', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@2');
    await page.getByText('has no trace records').waitFor();
    await page.goto(page.url().replace('@2', '@1&ranks=9&from=50'));
    await page.getByText('has no trace on those ranks').waitFor();
    await page.getByLabel('Ranks').fill('1-2');
    await page.keyboard.press('Enter');
    await page.getByText('a window that this trace does not have').waitFor();
    assert.deepEqual(await page.locator('.lane-name').allTextContents(), ['rank-1', 'rank-2']);
  });

  it('says when the connection is lost, and goes on when it is back', async (t) => {
    const page = await explorer.open(t, '#/timeline?trials=@1');
    await page.route(/\/(api|page)\//, (route) => route.abort());
    await page.keyboard.press('w');
    await page.getByRole('region', { name: 'Threads' }).getByText('No connection').waitFor();
    await page.unrouteAll();
    await page.getByText('No connection').first().waitFor({ state: 'detached' });
    await settled(page);
    assert.equal((await cells(page)).length, 3);
  });
});

describe("the timeline's view", () => {
  it('stays inside the trace, and keeps what is under the pointer in place', async () => {
    const { fitted, inWholeLanes, panned, timeAt, zoomedInLanes, zoomedInTime } = await importSource('timeline/box.ts');
    let seed = 1;
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const limits = { whole: { from: 0, to: 3600, top: 0, bottom: 1000 }, fewestLanes: 12 };
    let view = limits.whole;
    for (let step = 0; step < 2000; ++step) {
      const [factor, anchor] = [2 ** (4 * random() - 2.1), random()];
      const zoomed = zoomedInTime(view, factor, anchor);
      near(timeAt(zoomed, anchor), timeAt(view, anchor), 1e-10);
      view = fitted(panned(zoomedInLanes(zoomed, factor, anchor, limits), random() - 0.5, random() - 0.5), limits);
      const { from, to, top, bottom } = inWholeLanes(view);
      assert.ok(from >= 0 && from < to && to <= 3600 && top >= 0 && bottom - top >= 12 && bottom <= 1000, JSON.stringify(view));
    }
  });
});
