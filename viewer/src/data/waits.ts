/** Waits and locks under the filters. */
import type { Lock, Metric, Wait } from "./payload";
import type { Selection } from "./selection";

export interface WaitSum extends Wait {
  time: number;
  longest: number;
  /** Its share of the time in which no thread worked. */
  stall: number;
  threads: number;
}

/** In the payload's order, which has those that held the program up first. */
export function waitSums(selection: Selection, metric: Metric): WaitSum[] {
  const { payload, tables } = selection.profile;
  const { group, weight, stallUs, thread, rows } = tables.samples;
  const { ofSample } = selection.sums(metric);
  const sums = payload.waits.map((wait) => wait && { ...wait, time: 0, longest: 0, stall: 0, threads: 0 });
  const lastThread = new Int32Array(sums.length);
  for (let row = 0; row < rows; row++) {
    const sum = ofSample[row] > 0 && sums[group[row]];
    if (!sum) continue;
    sum.time += ofSample[row];
    sum.longest = Math.max(sum.longest, ofSample[row]);
    sum.stall += (1000 * stallUs[row] * ofSample[row]) / weight[row];
    sum.threads += Number(lastThread[group[row]] !== thread[row]);
    lastThread[group[row]] = thread[row];
  }
  return sums.filter((sum): sum is WaitSum => sum !== null && sum.time > 0);
}

export interface Party {
  id: number;
  line: number;
  time: number;
}

export interface LockSum extends Lock {
  waiters: Party[];
  holders: Party[];
}

/** The filters select waiters. Whoever held a lock in the selected time is of interest. */
function keptShare(selection: Selection, row: number): number {
  const { thread, stack, holds, start, length } = selection.profile.tables.lockEvents;
  if (holds[row]) return Number(start[row] >= selection.from && start[row] < selection.to);
  const lasts = Math.max(length[row], 1);
  return selection.keepsStack(stack[row]) ? selection.keptLength(thread[row], start[row], lasts) / lasts : 0;
}

export function lockSums(selection: Selection): LockSum[] {
  const { payload, tables } = selection.profile;
  const events = tables.lockEvents;
  const sides = payload.locks.map(() => [new Map<number, Party>(), new Map<number, Party>()]);
  for (let row = 0; row < events.rows; row++) {
    const time = events.weight[row] * (selection.narrowed ? keptShare(selection, row) : 1);
    if (time === 0) continue;
    const [side, id] = [sides[events.lock[row]][events.holds[row]], events.function[row]];
    const party = side.get(id) ?? { id, line: events.line[row], time: 0 };
    party.time += time;
    side.set(id, party);
  }
  return payload.locks
    .map((lock, at) => {
      const [waiters, holders] = sides[at].map((side) => [...side.values()].sort((a, b) => b.time - a.time));
      const filtered = { wait: waiters.reduce((sum, { time }) => sum + time, 0), waits: null, longest: null };
      return { ...lock, ...(selection.narrowed && filtered), waiters, holders };
    })
    .filter(({ wait }) => wait > 0);
}
