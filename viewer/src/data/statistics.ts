/**
 * How far a sum can be trusted. The filters change the sums, so these two formulas of
 * src/query/amount.c and ratios.c are needed here too; a test holds both sides equal.
 */
import type { RatioRule } from "./payload";
import type { Sums, Tally } from "./sums";

const Z = 1.959964;

/** Picks one sum, such as a function's self cost, out of any tally. */
export type Pick = (tally: Tally) => number;

/** Wilson's 95% interval of a share of the whole, or null for what was counted. */
export function interval(sums: Sums, pick: Pick): [number, number] | null {
  const [whole, wholeVariance, partVariance] = [sums.weight.whole, sums.variance.whole, pick(sums.variance)];
  if (!(partVariance > 0)) return null;
  const share = Math.min(pick(sums.weight) / whole, 1);
  const variance = (1 - share) ** 2 * partVariance + share ** 2 * Math.max(wholeVariance - partVariance, 0);
  const samples = share < 1 && variance > 0 ? (share * (1 - share) * whole ** 2) / variance : whole ** 2 / wholeVariance;
  const pull = (Z * Z) / samples;
  const centre = (share + pull / 2) / (1 + pull);
  const reach = Math.sqrt(pull * share * (1 - share) + (pull * pull) / 4) / (1 + pull);
  return [Math.max(Math.min(centre - reach, share), 0), Math.min(Math.max(centre + reach, share), 1)];
}

export interface Rate {
  value: number;
  thin: boolean;
  /** Above the rule's limit by more than chance explains. */
  poor: boolean;
}

export function rate(rule: RatioRule, above: Sums, below: Sums, pick: Pick): Rate | null {
  const [numerator, denominator] = [pick(above.weight), pick(below.weight)];
  if (denominator <= 0 || (!rule.isPercent && numerator <= 0)) return null;
  const value = rule.isPercent ? Math.min((100 * numerator) / denominator, 100) : numerator / denominator;
  const counts = [pick(above.count), pick(below.count)];
  const thin = Math.max(...counts) > 0 && Math.min(...counts) < rule.thinBelow;
  const spread = (numerator > 0 ? pick(above.variance) / numerator ** 2 : 0) + pick(below.variance) / denominator ** 2;
  return { value, thin, poor: !thin && value * Math.exp(-Z * Math.sqrt(spread)) > rule.poor };
}
