/** Trees of callers and callees, which are worked out only as far as they are looked at. */
import type { Profile } from "./profile";
import type { Tally } from "./sums";

export type Direction = "callees" | "callers";

/** All the calls of one function that are reached by one path. */
export class Branch {
  total = 0;
  /** The part of `total` that no child has. */
  self = 0;
  /** In every one of its calls. */
  inlined = true;
  private readonly calls: number[] = [];
  private readonly weights: number[] = [];
  private found: Branch[] | undefined;

  private constructor(
    private readonly profile: Profile,
    private readonly tally: Tally,
    private readonly direction: Direction,
    readonly id: number,
  ) {}

  /** The whole profile: from its outermost callers down, or from where time is spent up. */
  static root(profile: Profile, tally: Tally, direction: Direction): Branch {
    const root = new Branch(profile, tally, direction, 0);
    root.add(0, tally.whole);
    if (direction === "callees") return root;
    const { self } = tally.calls;
    root.self = self[0];
    root.group((visit) => {
      for (let call = 1; call < self.length; call++) if (self[call] > 0) visit(call, self[call]);
    });
    return root;
  }

  /** One function with its callees' time. A recursive one counts at its outermost call. */
  static around(profile: Profile, tally: Tally, direction: Direction, id: number): Branch {
    const branch = new Branch(profile, tally, direction, id);
    const { calls } = profile.tables;
    for (let call = 1; call < calls.rows; ) {
      const total = tally.calls.total[call];
      const matches = calls.function[call] === id;
      if (matches && total > 0) branch.add(call, total);
      call = matches || total === 0 ? profile.callEnds[call] : call + 1;
    }
    return branch;
  }

  /** Only the time spent in the function itself, by who called it. */
  static selfByCaller(profile: Profile, tally: Tally, id: number): Branch {
    const branch = new Branch(profile, tally, "callers", id);
    const { self } = tally.calls;
    const functions = profile.tables.calls.function;
    for (let call = 1; call < self.length; call++)
      if (functions[call] === id && self[call] > 0) branch.add(call, self[call]);
    return branch;
  }

  get isLeaf(): boolean {
    return this.self >= this.total;
  }

  /** The largest first. */
  children(): Branch[] {
    if (this.found) return this.found;
    const { callEnds, tables } = this.profile;
    const { parent } = tables.calls;
    const { total } = this.tally.calls;
    return this.group((visit) => {
      for (let at = 0; at < this.calls.length; at++) {
        const call = this.calls[at];
        if (this.direction === "callers") {
          if (parent[call] > 0) visit(parent[call], this.weights[at]);
          continue;
        }
        for (let child = call + 1; child < callEnds[call]; child = callEnds[child])
          if (total[child] > 0) visit(child, total[child]);
      }
    });
  }

  private add(call: number, weight: number): void {
    const { calls } = this.profile.tables;
    this.calls.push(call);
    this.weights.push(weight);
    this.total += weight;
    this.inlined &&= calls.inlined[call] === 1;
    if (this.direction === "callees") this.self += this.tally.calls.self[call];
    else if (calls.parent[call] === 0) this.self += weight;
  }

  private group(each: (visit: (call: number, weight: number) => void) => void): Branch[] {
    const functions = this.profile.tables.calls.function;
    const children = new Map<number, Branch>();
    let child: Branch | undefined;
    each((call, weight) => {
      const id = functions[call];
      if (child?.id !== id) child = children.get(id);
      if (!child) children.set(id, (child = new Branch(this.profile, this.tally, this.direction, id)));
      child.add(call, weight);
    });
    return (this.found = [...children.values()].sort((a, b) => b.total - a.total));
  }
}
