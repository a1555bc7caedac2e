/** Loops and counted calls, by function. */
import type { Metric } from "./payload";
import type { Profile } from "./profile";
import type { Selection } from "./selection";
import type { Costs, Tally } from "./sums";

function append<Value>(lists: (Value[] | undefined)[], at: number, value: Value): void {
  (lists[at] ??= []).push(value);
}

/** Turns each place's locations into each location's places, as Tally.places() wants them. */
export function placesAt(locationsOf: number[][]): (number[] | undefined)[] {
  const last = locationsOf.reduce((most, locations) => locations.reduce((a, b) => Math.max(a, b), most), 0);
  const places = new Array<number[] | undefined>(last + 1);
  for (const [place, locations] of locationsOf.entries()) for (const location of locations) append(places, location, place);
  return places;
}

export class Loops {
  private readonly places: (number[] | undefined)[];
  private readonly costsOf = new WeakMap<Tally, Costs>();
  private readonly outermost: (number[] | undefined)[] = [];
  private readonly inner: (number[] | undefined)[] = [];

  constructor(private readonly profile: Profile) {
    const { loops } = profile.payload;
    const { location, loop, rows } = profile.tables.loopPlaces;
    this.places = new Array<number[] | undefined>((location.at(-1) ?? 0) + 1);
    for (let row = 0; row < rows; row++) append(this.places, location[row], loop[row]);
    for (const [id, each] of loops.entries()) {
      if (!each) continue;
      if (loops[each.parent]?.function === each.function) append(this.inner, each.parent, id);
      else append(this.outermost, each.function, id);
    }
  }

  ofFunction(id: number): number[] {
    return this.outermost[id] ?? [];
  }

  within(loop: number): number[] {
    return this.inner[loop] ?? [];
  }

  costs(tally: Tally): Costs {
    const costs = this.costsOf.get(tally) ?? tally.places(this.profile.payload.loops.length, this.places);
    this.costsOf.set(tally, costs);
    return costs;
  }
}

/** Whether a metric was counted in functions and between pairs of them, without stacks. */
export function lacksStacks({ tables: { edges } }: Profile, metric: Metric): boolean {
  return !metric.countsSamples && edges.metric.some((id) => metric.stored.includes(id));
}

export function callCounts({ tables: { callCounts: table } }: Profile): Map<number, number> {
  return new Map(Array.from(table.function, (id, row) => [id, table.calls[row]]));
}

/** Each function's cost with its callees. It is NaN where only edges could tell, and they cannot. */
export function functionTotals(selection: Selection, metric: Metric): Float64Array {
  const { edgeTotals } = selection.profile.tables;
  const totals = selection.sums(metric).weight.total.slice();
  for (let row = 0; row < edgeTotals.rows && !metric.countsSamples; row++) {
    const id = edgeTotals.function[row];
    if (!metric.stored.includes(edgeTotals.metric[row])) continue;
    if (!selection.narrowed) totals[id] = edgeTotals.known[row] ? edgeTotals.total[row] : NaN;
    else if (totals[id] > 0) totals[id] = NaN;
  }
  return totals;
}
