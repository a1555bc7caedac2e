/** Trees of callers and callees, which are worked out only as far as they are looked at. */
import type { Profile } from "./profile";
import type { Tally } from "./sums";

export type Direction = "callees" | "callers";

/** Rows of `calls`, each with the cost that passes through it. */
class CallList {
  length = 0;
  calls: Int32Array;
  weights: Float64Array;

  constructor(room: number) {
    this.calls = new Int32Array(room);
    this.weights = new Float64Array(room);
  }

  push(call: number, weight: number): void {
    if (this.length === this.calls.length) {
      const larger = new CallList(2 * this.length + 4);
      larger.calls.set(this.calls);
      larger.weights.set(this.weights);
      [this.calls, this.weights] = [larger.calls, larger.weights];
    }
    this.calls[this.length] = call;
    this.weights[this.length++] = weight;
  }
}

/** What all the branches of one tree share. */
interface Growth {
  profile: Profile;
  tally: Tally;
  direction: Direction;
  /** Scratch for grouping by function: one more than a function's index among the children. */
  slots: Int32Array;
  /** Scratch for the calls next to a branch. */
  next: CallList;
}

function growthOf(profile: Profile, tally: Tally, direction: Direction): Growth {
  return { profile, tally, direction, slots: new Int32Array(profile.tables.functions.rows), next: new CallList(0) };
}

/** All the calls of one function that are reached by one path. */
export class Branch {
  total = 0;
  /** Its own part of the list, which it shares with its siblings. */
  private first = 0;
  private end = 0;
  private found: Branch[] | undefined;

  private constructor(
    private readonly growth: Growth,
    readonly id: number,
    private readonly list = new CallList(0),
  ) {}

  /** The whole profile: from its outermost callers down, or from where time is spent up. */
  static root(profile: Profile, tally: Tally, direction: Direction): Branch {
    const root = new Branch(growthOf(profile, tally, direction), 0);
    root.add(0, tally.whole);
    return root;
  }

  /** One function with its callees' time. A recursive one counts at its outermost call. */
  static around(profile: Profile, tally: Tally, direction: Direction, id: number): Branch {
    const branch = new Branch(growthOf(profile, tally, direction), id);
    const functions = profile.tables.calls.function;
    for (let call = functions.indexOf(id, 1); call > 0; call = functions.indexOf(id, profile.callTree.ends[call]))
      if (tally.calls.total(call) > 0) branch.add(call, tally.calls.total(call));
    return branch;
  }

  /** The part of `total` that no child has. */
  get self(): number {
    const { profile, tally, direction } = this.growth;
    const { calls, weights } = this.list;
    let sum = 0;
    for (let at = this.first; at < this.end; at++) {
      if (direction === "callees" || calls[at] === 0) sum += tally.calls.self(calls[at]);
      else if (profile.tables.calls.parent[calls[at]] === 0) sum += weights[at];
    }
    return sum;
  }

  /** In every one of its calls. */
  get inlined(): boolean {
    const { inlined } = this.growth.profile.tables.calls;
    return this.list.calls.subarray(this.first, this.end).every((call) => inlined[call] === 1);
  }

  get isLeaf(): boolean {
    return this.self >= this.total;
  }

  /** The largest first. */
  children(): Branch[] {
    return (this.found ??= this.grouped(this.neighbours()));
  }

  private add(call: number, weight: number): void {
    this.list.push(call, weight);
    this.end++;
    this.total += weight;
  }

  private neighbours(): CallList {
    const { profile, tally, direction, next } = this.growth;
    const [{ parent }, { ends }, costs, { calls, weights }] = [profile.tables.calls, profile.callTree, tally.calls, this.list];
    next.length = 0;
    for (let at = this.first; at < this.end; at++) {
      const call = calls[at];
      if (direction === "callees") {
        for (let child = call + 1; child < ends[call]; child = ends[child]) if (costs.total(child) > 0) next.push(child, costs.total(child));
      } else if (call === 0) {
        for (let leaf = 1; leaf < ends[0]; leaf++) if (costs.self(leaf) > 0) next.push(leaf, costs.self(leaf));
      } else if (parent[call] > 0) next.push(parent[call], weights[at]);
    }
    return next;
  }

  /** A counting sort by function. */
  private grouped({ calls, weights, length }: CallList): Branch[] {
    const { profile, slots } = this.growth;
    const functions = profile.tables.calls.function;
    const children: Branch[] = [];
    const list = new CallList(length);
    for (let at = 0; at < length; at++) {
      const id = functions[calls[at]];
      const child = children[(slots[id] ||= children.push(new Branch(this.growth, id, list))) - 1];
      child.total += weights[at];
      child.end++;
    }
    for (const child of children) {
      const count = child.end;
      child.first = child.end = list.length;
      list.length += count;
    }
    for (let at = 0; at < length; at++) {
      const place = children[slots[functions[calls[at]]] - 1].end++;
      list.calls[place] = calls[at];
      list.weights[place] = weights[at];
    }
    for (const { id } of children) slots[id] = 0;
    return children.sort((a, b) => b.total - a.total);
  }
}
