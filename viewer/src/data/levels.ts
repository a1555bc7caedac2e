import type { Selection } from "./selection";

const MOST_CORES = 4096;

/** The elapsed time with 0, 1, 2... threads at work, up to the number of cores. */
export function timeAtLevels(selection: Selection): number[] {
  const { profile } = selection;
  const { run, threads, start, length, time, rows } = profile.tables.levels;
  // Times are selected by thread, so one thread of each run stands for it.
  const witnesses = profile.threadsBy("run", selection.threadIds);
  const cores = [...witnesses.keys()].reduce((most, id) => Math.max(most, profile.payload.runs[id].cores ?? 0), 1);
  const times = new Array<number>(Math.min(cores, MOST_CORES) + 1).fill(0);
  for (let row = 0; row < rows; row++) {
    const witness = witnesses.get(run[row])?.[0];
    if (!witness) continue;
    while (times.length <= threads[row]) times.push(0);
    times[threads[row]] += (time[row] * selection.keptLength(witness, start[row], length[row])) / length[row];
  }
  return times;
}
