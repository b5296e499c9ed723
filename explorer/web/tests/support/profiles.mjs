// Small profiles whose every value can be worked out on paper.
import { cellsOf } from './explorer.mjs';

/** A name that would act if it were ever parsed as markup. */
export const markupName = '</script><img src=x onerror=alert(1)>&amp;';

/** TAU's file for one rank. `paths` maps each call path, such as 'main => solve', to its exclusive seconds. */
function tauProfile(paths) {
  const timers = new Map();
  const add = (name, exclusive, inclusive) => {
    const [before = 0, inclusiveBefore = 0] = timers.get(name) ?? [];
    timers.set(name, [before + exclusive, inclusiveBefore + inclusive]);
  };
  for (const [path, exclusive] of Object.entries(paths)) {
    const inclusive = Object.entries(paths).reduce((sum, [other, seconds]) => sum + (other === path || other.startsWith(`${path} => `) ? seconds : 0), 0);
    add(path.split(' => ').at(-1), exclusive, inclusive);
    if (path.includes(' => ')) add(path, exclusive, inclusive);
  }
  const lines = [...timers].map(([name, [exclusive, inclusive]]) => `"${name}" 1 0 ${exclusive * 1e6} ${inclusive * 1e6} 0 GROUP="${name.includes(' => ') ? 'TAU_CALLPATH' : 'TAU_DEFAULT'}"`);
  return [`${timers.size} templated_functions_MULTI_TIME`, '# Name Calls Subrs Excl Incl ProfileCalls #', ...lines, '0 aggregates', '0 userevents', ''].join('\n');
}

/** `pathsOf(rank)` is as `tauProfile` takes it. */
export function importRanks(store, experiment, name, ranks, pathsOf, ...options) {
  for (let rank = 0; rank < ranks; ++rank) store.write(`${name}/profile.${rank}.0.0`, tauProfile(pathsOf(rank)));
  store.import('app', experiment, `${store.folder}/${name}`, ...options);
}

/** Each of 4 ranks takes 25 s and `more`, and the ranks with less to do in stencil wait. */
export function importSolver(store, experiment, name, more = 0, ...options) {
  const pathsOf = (rank) => ({
    main: 1,
    'main => solve': 2,
    'main => solve => stencil': 10 + 2 * rank + more,
    'main => solve => MPI_Wait()': 7 - 2 * rank,
    'main => output': 2,
    'main => output => MPI_Wait()': 1,
    [`main => ${markupName}`]: 2,
  });
  importRanks(store, experiment, name, 4, pathsOf, ...options);
}

/** Answers the page's requests for a tree with a root, its `parts`, and `leaves` under each, which is quicker than an import. */
export function serveWideTree(page, parts, leaves) {
  return page.route(/\/api\/tree\?/, async (route) => {
    const reply = await (await route.fetch()).json();
    const rows = [];
    const add = (depth, label, inclusive) => {
      const share = inclusive / (parts * leaves);
      rows.push({ node: rows.length + 1, depth, event: label, label, activity: 'working', inclusive, inclusive_share: share, exclusive: depth === 2 ? 1 : 0 });
    };
    add(0, 'main', parts * leaves);
    for (let leaf = 0; leaf < parts * leaves; ++leaf) {
      if (leaf % leaves === 0) add(1, `part${leaf / leaves}`, leaves);
      add(2, `f${leaf}`, 1);
    }
    await route.fulfill({ json: { ...reply, rows } });
  });
}

export async function namesIn(page, label) {
  return (await cellsOf(page, label)).map(([name]) => name);
}

/** Of a flame graph: the point at a fraction of its width, on a level where the roots are 1. */
export async function flamePoint(page, fraction, level) {
  const { x, y, width } = await page.locator('.flame canvas').boundingBox();
  return [x + fraction * width, y + 22 * level + 3];
}

/** The red, green and blue that are drawn there. */
export function flameColour(page, fraction, level) {
  const read = (canvas, [across, down]) => [...canvas.getContext('2d').getImageData(across * canvas.width, 22 * down + 3, 1, 1).data.slice(0, 3)];
  return page.locator('.flame canvas').evaluate(read, [fraction, level]);
}
