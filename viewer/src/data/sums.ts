/** Adds the selected samples up by stack, by call, by function, and by any place in the code. */
import type { Metric } from "./payload";
import type { Profile } from "./profile";

export interface Costs {
  self: Float64Array;
  /** With callees. A stack counts once, however often it recurs. */
  total: Float64Array;
}

function withDescendants(self: Float64Array, parent: Int32Array): Float64Array {
  const total = self.slice();
  for (let node = total.length - 1; node > 0; node--) total[parent[node]] += total[node];
  return total;
}

/** One quantity, such as the weight or its variance. */
export class Tally {
  readonly calls: Costs;
  readonly functions: Costs;
  readonly whole: number;
  private stackTotals: Float64Array | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly ofStack: Float64Array,
  ) {
    const { stacks, calls, functions } = profile.tables;
    const ofCall = new Float64Array(calls.rows);
    for (let stack = 0; stack < stacks.rows; stack++) ofCall[stacks.call[stack]] += ofStack[stack];
    const below = withDescendants(ofCall, calls.parent);
    this.calls = { self: ofCall, total: below };
    this.whole = below[0];

    const [self, total] = [new Float64Array(functions.rows), new Float64Array(functions.rows)];
    const countedUntil = new Int32Array(functions.rows);
    self[0] = total[0] = ofCall[0];
    for (let call = 1; call < calls.rows; call++) {
      const id = calls.function[call];
      self[id] += ofCall[call];
      if (call < countedUntil[id]) continue;
      total[id] += below[call];
      countedUntil[id] = profile.callEnds[call];
    }
    this.functions = { self, total };
  }

  /** The costs of `count` places, such as lines or loops, given those that each location lies in. */
  places(count: number, placesAt: (number[] | undefined)[]): Costs {
    const { stacks } = this.profile.tables;
    const below = (this.stackTotals ??= withDescendants(this.ofStack, stacks.parent));
    const [self, total] = [new Float64Array(count), new Float64Array(count)];
    const countedUntil = new Int32Array(count);
    for (let stack = 1; stack < stacks.rows; stack++) {
      const places = below[stack] > 0 && placesAt[stacks.location[stack]];
      if (!places) continue;
      for (const place of places) {
        self[place] += this.ofStack[stack];
        if (stack < countedUntil[place]) continue;
        total[place] += below[stack];
        countedUntil[place] = this.profile.stackEnds[stack];
      }
    }
    return { self, total };
  }
}

export class Sums {
  readonly weight: Tally;
  private variances: Tally | undefined;
  private counts: Tally | undefined;

  constructor(
    private readonly profile: Profile,
    readonly metric: Metric,
    /** What each sample adds under the filters. */
    readonly ofSample: Float64Array,
  ) {
    this.weight = this.tally((weight) => weight);
  }

  /** Of the weight, from sampling. */
  get variance(): Tally {
    return (this.variances ??= this.tally((weight, count) => (count ? (weight * weight) / count : 0)));
  }

  /** The random observations behind the weight. */
  get count(): Tally {
    return (this.counts ??= this.tally((_, count) => count));
  }

  private tally(quantity: (weight: number, count: number) => number): Tally {
    const { samples, stacks } = this.profile.tables;
    const { stack, count, rows } = samples;
    const { ofSample } = this;
    const ofStack = new Float64Array(stacks.rows);
    for (let row = 0; row < rows; row++)
      if (ofSample[row] > 0) ofStack[stack[row]] += quantity(ofSample[row], count[row]);
    return new Tally(this.profile, ofStack);
  }
}

/** The functions that have any cost, the largest first. */
export function rankedFunctions(costs: Float64Array): number[] {
  const ids: number[] = [];
  for (let id = 0; id < costs.length; id++) if (costs[id] > 0) ids.push(id);
  return ids.sort((a, b) => costs[b] - costs[a]);
}
