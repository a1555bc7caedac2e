/** What several screens show of a function and its cost. */

import { causeHue, tint } from "../charts/palette";
import type { Result, Share } from "../engine/result";
import { isOfHeap, metricPhrase } from "../shell/metrics";
import type { Context } from "../shell/screen";
import { bar, link, menu, missing, note, swatch } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { amount, percent, ratio, whole } from "../ui/format";
import { icon } from "../ui/icons";
import { nameSpan } from "../ui/names";
import type { Column } from "../ui/table";

const FUNCTIONS_IN_MENU = 300;

/** A row of `dwell report`. */
export interface FunctionRow {
  name: string;
  module: string | null;
  inlined: boolean | null;
  self: number;
  self_pct: Share | null;
  total: number | null;
  total_pct: Share | null;
  calls?: number | null;
}

export function openSource({ profile, go }: Context, name: string, line?: number | null): void {
  if (profile.isCode(name)) go({ screen: "source", function: name, line: line ? String(line) : "" });
}

/** Such a name may be shortened or cut where it is shown. */
export function tipForLong(name: string): string | undefined {
  return name.length > 32 ? name : undefined;
}

/** Leads to the source, unless the name stands for something other than code. */
export function functionLink(context: Context, name: string, line?: number | null): HTMLElement {
  const { profile } = context;
  if (!profile.isCode(name)) return span({ class: name.startsWith("[") ? "ellipsis muted" : "ellipsis", tip: MARKERS.get(name) ?? tipForLong(name) }, name);
  return link(nameSpan(profile.label(name)), () => openSource(context, name, line), tipForLong(name));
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

type FunctionCosts = Pick<FunctionRow, "name" | "self" | "total" | "calls">;

/** The one to start from comes first, and then the costliest. */
export async function functionsOf(context: Context): Promise<{ rows: FunctionCosts[] }> {
  const { own, rows } = await context.plot("functions", context.metricOption);
  const first = own ? rows.filter(([id]) => id === own) : [];
  return { rows: [...first, ...rows.filter((row) => row !== first[0])].map(([id, self, total, calls]) => ({ name: id ? context.profile.functionName(id) : "[hidden]", self, total, calls })) };
}

/** The function in the address, or else the program's costliest. */
export function chosenFunction({ profile, state }: Context, rows: FunctionCosts[]): string | undefined {
  if (profile.functionId(state.function)) return state.function;
  return (rows.find(({ name }) => profile.functionKind(name) === "program") ?? rows.find(({ name }) => profile.isCode(name)))?.name;
}

export function functionMenu({ profile, go }: Context, rows: FunctionCosts[], current: string): HTMLElement {
  const code = rows.filter(({ name }) => profile.isCode(name)).sort((a, b) => Math.max(2 * b.self, b.total ?? 0) - Math.max(2 * a.self, a.total ?? 0));
  const names = [...new Set([current, ...code.slice(0, FUNCTIONS_IN_MENU).map(({ name }) => name)])];
  const rest = code.length > FUNCTIONS_IN_MENU ? [{ value: "", label: `Find the other ${whole(code.length - FUNCTIONS_IN_MENU)} in Hotspots` }] : [];
  const choose = (name: string): void => go(name ? { function: name, line: "", zoom: "", zoomUp: "" } : { screen: "hotspots" });
  return menu("Function", [...names.map((name) => ({ value: name, label: profile.label(name) })), ...rest], current, choose);
}

/** A bar with its percentage, and a whisker over its 95% interval. */
export function shareCell([value, low, high]: Share, colour?: string): HTMLElement {
  const known = low !== null && high !== null;
  const whisker = known && span({ class: "whisker", style: { left: `${Math.max(low, 0)}%`, width: `${high - Math.max(low, 0)}%` } });
  const tip = known ? `Interval: ${percent(low / 100)} to ${percent(high / 100)}` : undefined;
  return div({ class: "share", tip }, span("interval", bar(value / 100, colour), whisker), span("number", percent(value / 100)));
}

export function shareOf(part: number, total: number): Share {
  return [100 * ratio(part, total), null, null];
}

/** A column in the current metric. As in the reports, a file holds times in microseconds. */
export function amountColumn<Row>({ metric }: Pick<Context, "metric">, id: string, title: string, tip: string, of: (row: Row) => number | null): Column<Row> {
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

export function timeColumn<Row>(id: string, title: string, tip: string, of: (row: Row) => number | null): Column<Row> {
  return amountColumn({ metric: { name: "", unit: "nanoseconds", quality: "exact" } }, id, title, tip, of);
}

export function costText({ metric }: Context, value: number, total: number): string {
  return `${amount(value, metric.unit)}  ·  ${percent(ratio(value, total))}`;
}

export function causeBadge(cause: string): HTMLElement {
  return span("cause", swatch(tint(causeHue(cause), 1)), cause);
}

export function warning(text: string): HTMLElement {
  return div("warning", icon("warning"), text);
}

export function titled(title: string, detail: string | null): Child {
  return [title, detail && span("muted", detail)];
}

/** What follows the colon in a title such as "Functions by CPU time: 1.2 s in 1,200 samples". */
export function wholeText({ metric }: Context, { title }: Result<unknown>): string {
  return `${metricPhrase(metric)}: ${title?.slice(title.lastIndexOf(": ") + 2) ?? ""}`;
}

/** A verdict, with its first sentence as the headline. */
export function leadsCard(leads: string[], ...more: Child[]): Child {
  return (leads.length > 0 || more.some(Boolean)) && element("section", "card verdict", leads.map((lead, at) => div(at === 0 ? "headline" : "lead", lead)), more);
}

export function notesOf({ notes }: Result<unknown>): Child {
  return notes.map((text) => note(text));
}

export function filtersLeaveNo({ filtered }: Context, what: string): HTMLElement {
  return missing(`No ${what} here`, filtered ? "The filters leave nothing. Remove one above, or press Esc to remove them all." : "The options with which this page was made leave nothing.");
}

/** Stands in for a screen that adds stacks up, when there are none. */
export function nothingSelected(context: Context): HTMLElement {
  const { metric, narrowed } = context;
  if (narrowed) return filtersLeaveNo(context, metricPhrase(metric));
  if (isOfHeap(metric)) return missing(`No ${metricPhrase(metric)} here`, "No sampled block counts towards it. Choose another metric above.");
  return missing(`No ${metricPhrase(metric)} here`, "Choose another metric above. A program that ends quickly needs a higher rate.", "dwell record -F 10000 -- CMD");
}

export function noTimes(): HTMLElement {
  const remedy = "This profile does not say when its samples were taken. A recording of dwell's own does.";
  return missing("No times were recorded", remedy, "dwell record -- CMD");
}
