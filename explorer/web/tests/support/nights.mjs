// Simulated nightly traces with one known fault.
export const fault = { firstNight: 7, region: 'solve', rank: 2, startSeconds: 6, seconds: 2.6 };

const [nights, ranks, steps] = [12, 4, 10];

/** Ten steps of a second: solve, write, and a barrier in which all wait for the slowest. From one night on, one call is 2 s longer. */
function traceOf(night) {
  const pace = 1e6 * (1 + ((night * 5) % 13) / 6000); // no two alike, or an import would skip one
  const traceEvents = [];
  for (let rank = 0; rank < ranks; ++rank) {
    let now = 0;
    const call = (name, seconds) => {
      const [start, end] = [Math.round(now * pace), Math.round((now += seconds) * pace)];
      traceEvents.push({ ph: 'X', name, pid: rank + 100, tid: 1, ts: start, dur: end - start });
    };
    for (let step = 0; step < steps; ++step) {
      const delay = night >= fault.firstNight && step === fault.startSeconds ? 2 : 0;
      call('solve', 0.6 + (rank === fault.rank ? delay : 0));
      call('write', 0.3);
      call('MPI_Barrier', 0.1 + (rank === fault.rank ? 0 : delay));
    }
  }
  return JSON.stringify({ traceEvents });
}

/** Imports heat/nightly as the first trials: night N is @N, and ran on day N of March 2025. */
export function addNights(store) {
  for (let night = 1; night <= nights; ++night) {
    const day = String(night).padStart(2, '0');
    const compiler = night < fault.firstNight ? 'gcc-12' : 'gcc-13';
    store.import('heat', 'nightly', store.write(`night-${day}.json`, traceOf(night)), '--date', `2025-03-${day}T02:00Z`, '--tag', `compiler=${compiler}`);
  }
}
