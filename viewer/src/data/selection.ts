/** What the filters keep. It follows the rules of src/query/, so that both give the same totals. */
import { FILTER_NAMES, type Filters, listTest, parseTime } from "./filters";
import { chosenMarks, type Series, type Stretches, stretchesByThread } from "./marks";
import type { Metric } from "./payload";
import type { Profile } from "./profile";
import { Shelf } from "./shelf";
import { Sums } from "./sums";

function keptCalls(profile: Profile, { focus, ignore }: Filters): Uint8Array | null {
  if (!focus && !ignore) return null;
  const { ends } = profile.callTree;
  const kept = new Uint8Array(ends.length).fill(Number(!focus));
  for (const [pattern, keeps] of [[focus, 1], [ignore, 0]] as const)
    for (const call of pattern ? profile.callsMatching(profile.functionTest(pattern)) : []) kept.fill(keeps, call, ends[call]);
  return kept;
}

export class Selection {
  readonly from: number;
  readonly to: number;
  readonly threadIds: number[];
  readonly marks: Series | null;
  readonly narrowed: boolean;
  private readonly threads: Uint8Array;
  private readonly calls: Uint8Array | null;
  private readonly stretches: Stretches[] | null;
  private readonly sumsByMetric = new Map<Metric, Sums>();

  constructor(
    readonly profile: Profile,
    filters: Filters,
    private readonly shelf = new Shelf(profile.tables.samples.rows),
  ) {
    [this.from, this.to] = parseTime(filters.time) ?? [0, Infinity];
    this.threadIds = filters.threads ? profile.threadIds.filter(listTest(filters.threads)) : profile.threadIds;
    this.threads = new Uint8Array(profile.payload.threads.length);
    for (const id of this.threadIds) this.threads[id] = 1;
    this.calls = keptCalls(profile, filters);
    this.marks = chosenMarks(profile, filters);
    this.stretches = this.marks && stretchesByThread(profile, this.marks);
    this.narrowed = FILTER_NAMES.some((name) => filters[name]);
  }

  /** The stretch that a time axis shows. */
  get window(): [number, number] {
    return this.to === Infinity ? [this.profile.start, this.profile.end] : [this.from, this.to];
  }

  keepsThread(thread: number): boolean {
    return this.threads[thread] === 1;
  }

  keepsStack(stack: number): boolean {
    return !this.calls || this.calls[this.profile.tables.stacks.call[stack]] === 1;
  }

  /** How much of a stretch of a thread's life is kept. */
  keptLength(thread: number, start: number, length: number): number {
    const first = Math.max(start, this.from);
    const last = Math.min(start + length, this.to);
    if (first >= last || !this.threads[thread]) return 0;
    return this.stretches ? this.stretches[thread].covered(first, last) : last - first;
  }

  sums(metric: Metric): Sums {
    const sums = this.sumsByMetric.get(metric) ?? new Sums(this.profile, this.weigh(metric), this.shelf);
    this.sumsByMetric.set(metric, sums);
    return sums;
  }

  /** What each sample adds. A wait is cut to the selected time. */
  private weigh(metric: Metric): Float64Array {
    const { sampleStarts, sampleTimes, sampleCalls, tables } = this.profile;
    const { measure, count, weight, rows } = tables.samples;
    const { calls, from, to, stretches } = this;
    const counts = tables.measures.metric.map((stored) => Number(metric.stored.includes(stored)));
    const lasts = tables.measures.wait;
    const full = metric.countsSamples ? count : weight;
    const weights = this.shelf.borrow().subarray(0, rows);
    for (const thread of this.threadIds) {
      const end = sampleStarts[thread + 1];
      for (let row = sampleStarts[thread]; row < end && sampleTimes[row] < to; row++) {
        if (!counts[measure[row]] || calls?.[sampleCalls[row]] === 0) continue;
        const time = sampleTimes[row];
        if (lasts[measure[row]]) weights[row] = this.keptLength(thread, time, full[row]);
        else if (time >= from && (!stretches || this.keptLength(thread, time, 1))) weights[row] = full[row];
      }
    }
    return weights;
  }
}
