/** Adds the selected samples up by call, by function, and by any place in the code. */
import type { Profile } from "./profile";
import type { Shelf } from "./shelf";
import { TreeCosts } from "./tree";

export interface Costs {
  self: Float64Array;
  /** With callees. A stack counts once, however often it recurs. */
  total: Float64Array;
}

function summedBy(keys: Int32Array, keyCount: number, values: Float64Array): Float64Array {
  const sums = new Float64Array(keyCount);
  for (let at = 0; at < keys.length; at++) sums[keys[at]] += values[at];
  return sums;
}

/** One quantity, such as the weight or its variance. Each sum is worked out when it is first needed. */
export class Tally {
  readonly whole: number;
  /** By function. */
  readonly self: Float64Array;
  private totals: Float64Array | undefined;
  private ofCall: TreeCosts | undefined;
  private ofStack: TreeCosts | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly ofSample: Float64Array,
    private readonly shelf: Shelf,
  ) {
    this.self = summedBy(profile.sampleFunctions, profile.tables.functions.rows, ofSample);
    this.whole = this.self.reduce((sum, cost) => sum + cost, 0);
  }

  get calls(): TreeCosts {
    return (this.ofCall ??= new TreeCosts(this.profile.callTree, this.ofSample, this.shelf.borrow()));
  }

  /** By function, with callees. */
  get total(): Float64Array {
    return (this.totals ??= this.functionTotals());
  }

  /** The costs of `count` places, such as lines or loops, given those that each location lies in. */
  places(count: number, placesAt: (number[] | undefined)[]): Costs {
    const { location, rows } = this.profile.tables.stacks;
    const costs = (this.ofStack ??= new TreeCosts(this.profile.stackTree, this.ofSample, this.shelf.borrow()));
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    const countedUntil = new Int32Array(count);
    for (let stack = 1; stack < rows; stack++) {
      const places = location[stack] < placesAt.length && placesAt[location[stack]];
      if (!places) continue;
      for (const place of places) {
        self[place] += costs.self(stack);
        if (stack < countedUntil[place]) continue;
        total[place] += costs.total(stack);
        countedUntil[place] = costs.tree.ends[stack];
      }
    }
    return { self, total };
  }

  private functionTotals(): Float64Array {
    const { before, tree: { starts, stops } } = this.calls;
    const { function: functions, rows } = this.profile.tables.calls;
    const { recurs } = this.profile;
    const totals = new Float64Array(this.self.length);
    totals[0] = this.self[0];
    for (let call = 1; call < rows; call++) if (!recurs[call]) totals[functions[call]] += before[stops[call]] - before[starts[call]];
    return totals;
  }
}

export class Sums {
  readonly weight: Tally;
  private variances: Tally | undefined;
  private counts: Tally | undefined;

  constructor(
    private readonly profile: Profile,
    /** What each sample adds under the filters. */
    readonly ofSample: Float64Array,
    private readonly shelf: Shelf,
  ) {
    this.weight = new Tally(profile, ofSample, shelf);
  }

  /** Of the weight, from sampling. */
  get variance(): Tally {
    return (this.variances ??= this.tally((weight, count) => (weight * weight) / count));
  }

  /** The random observations behind the weight. */
  get count(): Tally {
    return (this.counts ??= this.tally((_, count) => count));
  }

  private tally(quantity: (weight: number, count: number) => number): Tally {
    const { count, rows } = this.profile.tables.samples;
    const { ofSample } = this;
    const quantities = this.shelf.borrow().subarray(0, rows);
    for (let row = 0; row < rows; row++) if (ofSample[row] > 0 && count[row] > 0) quantities[row] = quantity(ofSample[row], count[row]);
    return new Tally(this.profile, quantities, this.shelf);
  }
}

/** The functions that have any cost, the largest first. */
export function rankedFunctions(costs: Float64Array): number[] {
  const ids: number[] = [];
  for (let id = 0; id < costs.length; id++) if (costs[id] > 0) ids.push(id);
  return ids.sort((a, b) => costs[b] - costs[a]);
}
