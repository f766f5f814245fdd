import { allEngines, withEngines } from "./bench.js";
import { startTable, times } from "./table.js";
import { geometricMean, race, speedup } from "./timing.js";

function printSummary(families) {
  console.log();
  const print = startTable("Family", "Queries", "Speed-up", "Worst", "First runs");
  for (const [family, results] of Object.entries(families)) {
    const ratios = results.map(({ best }) => speedup(best));
    const firstRuns = geometricMean(results.map(({ first }) => speedup(first)));
    print(family, String(results.length), ...[geometricMean(ratios), Math.min(...ratios), firstRuns].map(times));
  }
}

/** Times a workload beside its `peers`, by default all, and returns the speed-ups of each family's queries. */
export async function compareEngines(workload, options) {
  const { peers } = await import(`./workloads/${workload}.js`);
  const names = peers ? [...peers, "Volley"] : allEngines;
  return withEngines(names, workload, options, async ({ engines, queries, loads }) => {
    const print = startTable("Milliseconds", ...names, "Speed-up");
    const families = {};
    const record = (family, name, result) => {
      (families[family] ??= []).push(result);
      print(`${family}.${name}`, ...Object.values(result.best), times(speedup(result.best)));
    };
    for (const [name, ms] of Object.entries(loads))
      if (names.every((engine) => engine in ms)) record("load", name, { first: ms, best: ms });
    print("MB on disk", ...(await Promise.all(engines.map(async (engine) => (await engine.storedBytes()) / 1e6))), "");

    for (const [family, members] of Object.entries(queries)) {
      for (const [name, query] of Object.entries(members).filter(([name]) => options.only.test(`${family}.${name}`))) {
        try {
          record(family, name, await race(engines, query, options.runs));
        } catch (error) {
          console.error(`${family}.${name} failed: ${error.message.slice(0, 400)}`);
          process.exitCode = 1;
        }
      }
    }
    printSummary(families);
    return Object.fromEntries(
      Object.entries(families).map(([family, results]) => [family, results.map(({ best }) => speedup(best))]),
    );
  });
}
