/** What threads did in each of a row of equal stretches of time. */
import { firstWhere, type Profile } from "./profile";

/** In threads: 1 is one thread for the whole stretch. Each includes those before it. */
export interface Activity {
  running: Float64Array;
  ready: Float64Array;
  alive: Float64Array;
}

export function emptyActivity(bins: number): Activity {
  return { running: new Float64Array(bins), ready: new Float64Array(bins), alive: new Float64Array(bins) };
}

export function addActivity(sum: Activity, more: Activity): void {
  for (let bin = 0; bin < sum.alive.length; bin++) {
    sum.running[bin] += more.running[bin];
    sum.ready[bin] += more.ready[bin];
    sum.alive[bin] += more.alive[bin];
  }
}

/** `start` and `end` are in bins. */
function spread(into: Activity, start: number, end: number, running: number, ready: number): void {
  const last = Math.min(end, into.alive.length);
  for (let bin = Math.max(0, Math.floor(start)); bin < last; bin++) {
    const part = Math.min(end, bin + 1) - Math.max(start, bin);
    into.running[bin] += part * running;
    into.ready[bin] += part * ready;
    into.alive[bin] += part;
  }
}

/** Where a thread's switches were not recorded, each sample stands for the time before it. */
function addSamples(into: Activity, profile: Profile, thread: number, from: number, perBin: number): void {
  const { samples, measures } = profile.tables;
  const cpu = profile.metric("cpu")?.stored ?? [];
  for (let row = profile.sampleStarts[thread]; row < profile.sampleStarts[thread + 1]; row++) {
    const [time, length] = [(profile.sampleTimes[row] - from) / perBin, samples.weight[row] / perBin];
    if (measures.wait[samples.measure[row]]) spread(into, time, time + length, 0, 0);
    else if (samples.count[row] && cpu.includes(measures.metric[samples.measure[row]])) spread(into, time - length, time, 1, 1);
  }
}

export function activityOf(profile: Profile, threads: number[], from: number, to: number, bins: number): Activity {
  const activity = emptyActivity(bins);
  const { startUs, lengthUs, runningUs, runnableUs } = profile.tables.spans;
  const [fromUs, toUs, perBinUs] = [from / 1000, to / 1000, (to - from) / bins / 1000];
  for (const thread of threads) {
    const [first, end] = [profile.spanStarts[thread], profile.spanStarts[thread + 1]];
    if (first === end) addSamples(activity, profile, thread, from, (to - from) / bins);
    let row = Math.max(first, firstWhere(first, end, (at) => startUs[at] > fromUs) - 1);
    for (; row < end && startUs[row] < toUs; row++) {
      const [start, length] = [(startUs[row] - fromUs) / perBinUs, lengthUs[row]];
      if (length > 0)
        spread(activity, start, start + length / perBinUs, runningUs[row] / length, (runningUs[row] + runnableUs[row]) / length);
    }
  }
  return activity;
}

/** The row of the wait that covers a moment, or else of the nearest sample within `reach`, or -1. */
export function sampleAt(profile: Profile, thread: number, time: number, reach: number): number {
  const { samples, measures } = profile.tables;
  const [first, end] = [profile.sampleStarts[thread], profile.sampleStarts[thread + 1]];
  const next = firstWhere(first, end, (row) => profile.sampleTimes[row] > time);
  let best = -1;
  for (let row = Math.max(first, next - 4); row < Math.min(end, next + 4); row++) {
    const distance = time - profile.sampleTimes[row];
    if (measures.wait[samples.measure[row]]) {
      if (distance >= 0 && distance < samples.weight[row]) return row;
    } else if (Math.abs(distance) <= reach) [best, reach] = [row, Math.abs(distance)];
  }
  return best;
}
