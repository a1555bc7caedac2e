/** Two profiles, or two variants of a sweep, against each other. What may be noise is grey. */
import { flameChart, type FlameStyle } from "../charts/flame";
import { fillOf, tint } from "../charts/palette";
import type { Change, Comparison } from "../data/payload";
import type { Context, Page, Screen } from "../shell/screen";
import { card, legend, link, menu, missing, segments, tile } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { amount, ratio, signed } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { type Fact, tipOf } from "../ui/tooltip";
import { amountColumn, titled } from "./parts";

interface Node {
  id: number;
  name: string;
  total: number;
  base: number;
  next: number;
  change: Change | undefined;
  children: () => Node[];
}

/** Widths are those of one side. */
function treeOf({ tree, rows }: Comparison, side: "base" | "next"): Node {
  const below = tree.map((): Node[] => []);
  const nodes = tree.map(([parent, name, row, base, next], id) => {
    const node = { id, name, base, next, total: { base, next }[side], change: row < 0 ? undefined : rows[row], children: () => below[id] };
    if (id > 0) below[parent].push(node);
    return node;
  });
  for (const children of below) children.sort((a, b) => b.total - a.total);
  return nodes[0];
}

function percentText(value: number): string {
  return signed(`${value.toFixed(1)}%`, value);
}

function changeText({ change, base, new: next }: Change): string {
  return base === 0 && next > 0 ? "new" : change === null ? "" : percentText(change);
}

function rangeText({ low, high }: Change): string {
  return low !== null && high !== null ? `${percentText(low)} to ${percentText(high)}` : "";
}

function verdictOf({ significant, base, new: next }: Change): string {
  return significant ? (next > base ? "slower" : "faster") : "noise";
}

function flameCard({ metric, state, go }: Context, comparison: Comparison): HTMLElement {
  const text = (value: number): string => amount(value, metric.unit);
  const largest = comparison.rows.reduce((most, row) => Math.max(most, row.significant ? Math.abs(row.new - row.base) : 0), 0);
  const noise = tint("faint", 0.7);
  const style: FlameStyle<Node> = {
    label: ({ name, change }) => (change?.significant ? `${name}  ${changeText(change)}` : name),
    colour: ({ change }) => (change?.significant ? fillOf(change.new > change.base ? "red" : "blue", (1.5 * Math.abs(change.new - change.base)) / largest) : noise),
    tip: ({ name, base, next, change }) => {
      const own: Fact[] = change ? [["Its own code, on all paths", `${changeText(change)} (${verdictOf(change)})`]] : [];
      return tipOf(name, [["Base, on this path", text(base)], ["New, on this path", text(next)], ...own], "Click to zoom");
    },
  };
  const chart = flameChart("Differential flame graph", treeOf(comparison, state.mode === "base" ? "base" : "next"), style, state.zoom, (zoom) => go({ zoom }));
  const sides = [{ value: "base", label: "Base widths", tip: "Shows the calls that went away." }, { value: "", label: "New widths" }];
  return card(
    titled("Differential flame graph", "coloured by the change in each function's own code"),
    [state.zoom && link(span("muted", "Undo zoom"), () => go({ zoom: "" })), segments("Widths", sides, state.mode, (mode) => go({ mode })), chart.saveButton()],
    chart.element,
    legend([["slower", fillOf("red", 1)], ["faster", fillOf("blue", 1)], ["unchanged, or within the noise", noise]]),
  );
}

function changesCard(context: Context, { rows }: Comparison): HTMLElement {
  const { metric, state, go } = context;
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.new - row.base)), 0);
  const difference = (row: Change): Child => {
    const length = 50 * ratio(Math.abs(row.new - row.base), largest);
    const background = tint(row.significant ? (row.new > row.base ? "red" : "blue") : "grey", 0.85);
    const style = { "margin-left": `${row.new > row.base ? 50 : 50 - length}%`, width: `${length}%`, background };
    return div("share wider", span("bar", span({ style })), span("number", signed(amount(row.new - row.base, metric.unit), row.new - row.base)));
  };
  const columns: Column<Change>[] = [
    { id: "name", title: "Function", value: ({ name }) => name, cell: ({ name }) => span({ class: "ellipsis", tip: name.length > 50 ? name : undefined }, name) },
    amountColumn(context, "base", "Base", "In its own code, for one run.", ({ base }) => base),
    amountColumn(context, "new", "New", "In its own code, for one run.", (row) => row.new),
    { ...amountColumn(context, "difference", "Difference", "New less base.", (row: Change) => row.new - row.base), kind: "wide", cell: difference },
    { id: "change_pct", title: "Change", value: ({ change }) => change, cell: (row) => span(verdictOf(row), changeText(row)) },
    { id: "change_pct_low", title: "Interval", tip: "Where the true change probably lies.", value: ({ low }) => low, cell: (row) => span("muted", rangeText(row)) },
    { id: "change_pct_high", title: "", hidden: true, value: ({ high }) => high },
    { id: "verdict", title: "Verdict", kind: "text", value: verdictOf },
  ];
  const table = new Table({ name: "Changes", columns, rows, sort: state.sort, onSort: (sort) => go({ sort }), rowClass: (row) => (row.significant ? "" : "noise"), page: 15 });
  return card(titled("Changes", "the largest real change first"), table.saveButton(), table.element);
}

function render(given: Context): Page {
  const { profile, state, go } = given;
  const { comparisons, files } = profile.payload;
  const comparison = comparisons.find((each) => each.new === state.variant) ?? comparisons.at(0);
  if (!comparison) {
    const remedy = "Give an earlier recording as the base, or view the recordings of a sweep together.";
    return { body: missing("Nothing to compare with", remedy, "dwell view --base old.dwell new.dwell"), command: ["diff", "BASE", ...files] };
  }
  const context = { ...given, metric: profile.metric(comparison.metric) ?? given.metric };
  const { whole } = comparison;
  const variants = comparisons.map((each) => ({ value: each.new, label: `${each.new} against ${each.base}` }));
  const scope = "The comparison covers both profiles as they were given. The metric switch and the filters above do not change it.";
  const [verdict, ...details] = comparison.verdict;
  const body = [
    element(
      "section",
      "card verdict",
      element("p", {}, verdict),
      details.map((line) => div("muted", line)),
      (given.selection.narrowed || given.metric !== context.metric) && div("note", scope),
      variants.length > 1 && div("note", menu("Variant", variants, comparison.new, (variant) => go({ variant, zoom: "" }))),
    ),
    div(
      "tiles",
      tile("Base", amount(whole.base, context.metric.unit), "The total of one run.", comparison.base),
      tile("New", amount(whole.new, context.metric.unit), "The total of one run.", comparison.new),
      tile(whole.significant ? "Change" : "Change, within the noise", changeText(whole), "With the interval in which it probably lies.", rangeText(whole)),
    ),
    flameCard(context, comparison),
    changesCard(context, comparison),
  ];
  return { body, command: comparison.command };
}

export const compare: Screen = {
  id: "compare",
  title: "Compare",
  icon: "compare",
  hasData: ({ payload }) => payload.comparisons.length > 0,
  render,
};
