/** Who calls a function, or whom it calls: from the stacks, or where only pairs were counted, from those. */
import { Branch, type Direction } from "./branch";
import type { Metric } from "./payload";
import type { Profile } from "./profile";
import type { Selection } from "./selection";

export interface Neighbour {
  id: number;
  /** What passes between the two. */
  total: number;
  calls: number | null;
  /** Where stacks were recorded, it leads further. */
  branch?: Branch;
}

/** By caller, or by callee. */
function countedPairs({ tables: { edges } }: Profile, metric: Metric | undefined, id: number, direction: Direction): Map<number, number> {
  const [own, other] = direction === "callers" ? [edges.callee, edges.caller] : [edges.caller, edges.callee];
  const sums = new Map<number, number>();
  for (let row = 0; row < edges.rows; row++)
    if (own[row] === id && other[row] > 0 && metric?.stored.includes(edges.metric[row]) && !metric.countsSamples)
      sums.set(other[row], (sums.get(other[row]) ?? 0) + edges.amount[row]);
  return sums;
}

export function neighboursBeyond(branch: Branch | undefined): Neighbour[] {
  return branch?.children().map((child) => ({ id: child.id, total: child.total, calls: null, branch: child })) ?? [];
}

/** The largest first. No filter divides a counted pair. */
export function neighboursOf(selection: Selection, metric: Metric, id: number, direction: Direction): Neighbour[] {
  const { profile } = selection;
  const [counts, costs] = [profile.metric("calls"), metric].map((each) => countedPairs(profile, each, id, direction));
  const seen: Neighbour[] =
    costs.size > 0
      ? [...costs].map(([other, total]) => ({ id: other, total, calls: null })).sort((a, b) => b.total - a.total)
      : neighboursBeyond(Branch.around(profile, selection.sums(metric).weight, direction, id));
  const seenIds = new Set(seen.map((each) => each.id));
  const unseen = selection.narrowed ? [] : [...counts.keys()].filter((other) => !seenIds.has(other)).map((other) => ({ id: other, total: 0 }));
  return [...seen, ...unseen].map((each) => ({ ...each, calls: counts.get(each.id) ?? null }));
}
