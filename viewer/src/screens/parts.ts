/** What several screens show of a function and its cost. */
import { causeHue, tint } from "../charts/palette";
import { FunctionKind } from "../data/payload";
import { rankedFunctions } from "../data/sums";
import { metricPhrase } from "../shell/metrics";
import type { Context } from "../shell/screen";
import { bar, link, missing, swatch } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { amount, percent, ratio } from "../ui/format";
import { icon } from "../ui/icons";
import type { Column } from "../ui/table";

export function openSource({ profile, go }: Context, id: number, line = 0): void {
  if (profile.isCode(id)) go({ screen: "source", function: String(id), line: line ? String(line) : "" });
}

/** Such a name may be shortened or cut where it is shown. */
export function tipForLong(name: string): string | undefined {
  return name.length > 32 ? name : undefined;
}

/** Leads to the source, unless the name stands for something other than code. */
export function functionLink(context: Context, id: number, line = 0): HTMLElement {
  const name = context.profile.functionName(id);
  if (!context.profile.isCode(id)) return span({ class: "ellipsis muted", tip: MARKERS.get(name) }, name);
  return link(context.profile.functionLabel(id), () => openSource(context, id, line), tipForLong(name));
}

const MARKERS = new Map([
  ["[truncated]", "The callers of these stacks could not be read."],
  ["[inferred]", "The callers above this mark were deduced, not read."],
  ["[kernel]", "Time in the kernel, which this user may not look into."],
  ["[unsampled]", "CPU time that the kernel counted and no sample covers."],
  ["[no stack]", "Waits that ended before their stack could be read."],
  ["[unknown]", "Addresses in no known file."],
  ["[hidden]", "Stacks of which --hide left no frame."],
]);

/** The function in the address, or else that of the first finding, or else the program's costliest. */
export function chosenFunction({ profile, state, selection, metric }: Context, suits: (id: number) => boolean): number {
  const given = Number(state.function);
  if (Number.isInteger(given) && given > 0 && given < profile.tables.functions.rows) return given;
  const { weight } = selection.sums(metric);
  const isOwn = (id: number): boolean => profile.functionKind(id) === FunctionKind.Program && suits(id);
  const byCost = rankedFunctions(weight.self);
  const explained = profile.payload.explanation.findings.map((finding) => finding.function).find((id) => isOwn(id) && weight.total[id] > 0);
  return explained ?? byCost.find(isOwn) ?? byCost.find(suits) ?? rankedFunctions(weight.total).find(suits) ?? 0;
}

/** A bar with its percentage, and a whisker over its 95% interval. */
export function shareCell(share: number, range: [number, number] | null = null, colour?: string): HTMLElement {
  const whisker = range && span({ class: "whisker", style: { left: `${range[0] * 100}%`, width: `${(range[1] - range[0]) * 100}%` } });
  const tip = range ? `95% interval: ${percent(range[0])} to ${percent(range[1])}` : undefined;
  return div({ class: "share", tip }, span("interval", bar(share, colour), whisker), span("number", percent(share)));
}

/** A column in the current metric. As in the reports, a file holds times in microseconds. */
export function amountColumn<Row>({ metric }: Context, id: string, title: string, tip: string, of: (row: Row) => number | null): Column<Row> {
  const isTime = metric.unit === "nanoseconds";
  return {
    id: isTime ? `${id}_us` : id,
    title,
    tip,
    value: (row) => {
      const value = of(row);
      return value !== null && isTime ? value / 1000 : value;
    },
    cell: (row) => {
      const value = of(row);
      return value ? amount(value, metric.unit) : null;
    },
  };
}

export function timeColumn<Row>(context: Context, id: string, title: string, tip: string, of: (row: Row) => number | null): Column<Row> {
  return amountColumn({ ...context, metric: { ...context.metric, unit: "nanoseconds" } }, id, title, tip, of);
}

export function costText({ metric, selection }: Context, value: number): string {
  return `${amount(value, metric.unit)}  ·  ${percent(ratio(value, selection.sums(metric).weight.whole))}`;
}

export function causeBadge(cause: string): HTMLElement {
  return span("cause", swatch(tint(causeHue(cause), 1)), cause);
}

export function warning(text: string): HTMLElement {
  return div("warning", icon("warning"), text);
}

export function titled(title: string, detail: string): Child {
  return [title, span("muted", detail)];
}

export function wholeText({ metric, selection }: Context): string {
  const sum = amount(selection.sums(metric).weight.whole, metric.unit);
  return metric.unit === "count" ? `${sum} ${metricPhrase(metric)}` : `${sum} of ${metricPhrase(metric)}`;
}

/** Stands in for a screen that adds stacks up, when there are none. */
export function nothingSelected({ metric, selection }: Context): HTMLElement | null {
  if (selection.sums(metric).weight.whole > 0) return null;
  const title = `No ${metricPhrase(metric)} here`;
  return selection.narrowed
    ? missing(title, "The filters leave nothing. Remove one above, or press Esc to remove them all.")
    : missing(title, "Choose another metric above. A program that ends quickly needs a higher rate.", "dwell record -F 10000 -- CMD");
}

export function noTimes(): HTMLElement {
  const remedy = "This profile does not say when its samples were taken. A recording of dwell's own does.";
  return missing("No times were recorded", remedy, "dwell record -- CMD");
}
