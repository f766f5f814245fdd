/** Added to both sides of a ratio, so that a query of a millisecond cannot decide a mean. */
const slackMs = 2;

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** The best of `runs` runs after a first one. */
export async function bestOf(runs, work) {
  await work();
  const times = [];
  while (times.length < runs) times.push((await timed(work)).ms);
  return Math.min(...times);
}

/** How many times faster Volley is than the faster peer. */
export function speedup({ Volley, ...peers }) {
  return (Math.min(...Object.values(peers)) + slackMs) / (Volley + slackMs);
}

export function geometricMean(ratios) {
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

function sameValue(left, right) {
  if (left === null || right === null) return left === right;
  const [first, second] = [Number(left), Number(right)];
  if (!Number.isNaN(first - second)) return Math.abs(first - second) <= 1e-9 * Math.max(1, Math.abs(first));
  return left === right || Date.parse(left) === Date.parse(right);
}

function sameRows(left, right) {
  const sameRow = (row, other) => row.length === other.length && row.every((cell, at) => sameValue(cell, other[at]));
  return left.length === right.length && left.every((row, at) => sameRow(row, right[at]));
}

/** Times a query on each engine in turn, and throws if an answer differs from the first engine's. */
export async function race(engines, query, runs) {
  const first = {};
  const best = {};
  let expected;
  for (let run = 0; run <= runs; ++run) {
    for (const engine of engines) {
      const { ms, result } = await timed(() => engine.run(engine.dialect(query)));
      const rows = await result();
      expected ??= rows;
      if (!sameRows(rows, expected)) {
        const [got, wanted] = [rows, expected].map((all) => JSON.stringify(all.slice(0, 2)));
        throw new Error(`${engine.name} answered ${got}, and ${engines[0].name} ${wanted}`);
      }
      if (run === 0) first[engine.name] = ms;
      else best[engine.name] = Math.min(best[engine.name] ?? ms, ms);
    }
  }
  return { first, best };
}
