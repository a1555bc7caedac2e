/** Frames, tasks and regions. */
import type { Filters } from "./filters";
import type { Marks } from "./payload";
import { firstWhere, type Profile } from "./profile";

export type MarkType = "frame" | "task";

/** The marks of one name, as rows of their table, from the shortest to the longest. */
export interface Series {
  type: MarkType;
  name: string;
  table: Marks;
  rows: number[];
}

const seriesOfTable = new WeakMap<Marks, Series[]>();

export function allSeries(profile: Profile, type: MarkType): Series[] {
  const table = type === "frame" ? profile.tables.frames : profile.tables.tasks;
  let found = seriesOfTable.get(table);
  if (found) return found;
  seriesOfTable.set(table, (found = []));
  for (let row = 0; row < table.rows; row++) {
    if (row === 0 || table.name[row] !== table.name[row - 1])
      found.push({ type, name: profile.payload.texts[table.name[row]], table, rows: [] });
    found[found.length - 1].rows.push(row);
  }
  return found;
}

/** By nearest rank. */
function rankOf(count: number, percent: number): number {
  return Math.min(Math.max(Math.ceil((count * percent) / 100), 1), count);
}

export function percentile({ table, rows }: Series, percent: number): number {
  return table.length[rows[rankOf(rows.length, percent) - 1]];
}

/** The marks that the filters name, as NAME or NAME:NUMBER, or null. */
export function chosenMarks(profile: Profile, filters: Filters): Series | null {
  const type = filters.frame ? "frame" : "task";
  const text = filters[type];
  const all = text ? allSeries(profile, type) : [];
  const whole = all.find(({ name }) => name === text);
  const colon = text.lastIndexOf(":");
  const series = whole ?? all.find(({ name }) => name === text.slice(0, colon));
  if (!series) return null;
  const number = Number(text.slice(colon + 1));
  const rows = whole ? series.rows : series.rows.filter((row) => series.table.number[row] === number);
  const slowest = Number(filters.slowest) > 0 ? Number(filters.slowest) : 100;
  return { ...series, rows: rows.slice(rows.length - rankOf(rows.length, slowest)) };
}

/** Stretches of time in order, none touching another. */
export class Stretches {
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  /** The length of all those before each. */
  private readonly before: number[] = [];

  constructor(table: Marks, rows: number[]) {
    for (const row of [...rows].sort((a, b) => table.start[a] - table.start[b])) {
      const [start, end, last] = [table.start[row], table.start[row] + table.length[row], this.ends.length - 1];
      if (last >= 0 && start <= this.ends[last]) {
        this.ends[last] = Math.max(this.ends[last], end);
        continue;
      }
      this.before.push(last < 0 ? 0 : this.before[last] + this.ends[last] - this.starts[last]);
      this.starts.push(start);
      this.ends.push(end);
    }
  }

  covered(start: number, end: number): number {
    return this.coveredUntil(end) - this.coveredUntil(start);
  }

  private coveredUntil(time: number): number {
    const last = firstWhere(0, this.starts.length, (at) => this.starts[at] > time) - 1;
    return last < 0 ? 0 : this.before[last] + Math.min(time, this.ends[last]) - this.starts[last];
  }
}

/** What the marks cover of each thread. A frame covers its whole process, and a task its thread. */
export function stretchesByThread(profile: Profile, { type, table, rows }: Series): Stretches[] {
  const { threads } = profile.payload;
  const scopeOf = (thread: number): number => (type === "frame" ? threads[thread].process : thread);
  const members = new Map<number, number[]>();
  for (const row of rows) {
    const scope = scopeOf(table.thread[row]);
    const list = members.get(scope) ?? [];
    list.push(row);
    members.set(scope, list);
  }
  const built = new Map([...members].map(([scope, list]) => [scope, new Stretches(table, list)]));
  const none = new Stretches(table, []);
  return threads.map((_, thread) => built.get(scopeOf(thread)) ?? none);
}
