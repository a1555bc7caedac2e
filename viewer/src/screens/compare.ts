/** Two profiles, or two variants of a sweep, against each other. What may be noise is grey. */
import { flameChart, type FlameStyle } from "../charts/flame";
import { fillOf, tint } from "../charts/palette";
import { NO_FILTERS } from "../data/filters";
import { Selection } from "../data/selection";
import type { Change, Comparison, Side } from "../data/payload";
import { commandFor } from "../shell/command";
import { metricPhrase } from "../shell/metrics";
import type { Context, Page, Screen } from "../shell/screen";
import { badge, bar, card, legend, link, missing, note, segments, tile } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { amount, duration, ratio, signed } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { type Fact, tipOf } from "../ui/tooltip";
import { amountColumn, tipForLong, titled, warning } from "./parts";

interface Node {
  id: number;
  name: string;
  label: string;
  total: number;
  base: number;
  next: number;
  change: Change | undefined;
  children: () => Node[];
}

/** Widths are those of one side. */
function treeOf(texts: string[], { tree, rows }: Comparison, side: "base" | "next"): Node {
  const below = tree.map((): Node[] => []);
  const nodes = tree.map(([parent, name, label, row, base, next], id) => {
    const node = { id, name: texts[name], label: texts[label], base, next, total: { base, next }[side], change: row < 0 ? undefined : rows[row], children: () => below[id] };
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

function changeCell(row: Change): Child {
  return span(row.significant ? (row.new > row.base ? "slower" : "faster") : "muted", changeText(row));
}

function sideName({ variant, files }: Side): string {
  return variant ?? files.join(" ");
}

function changeColumns<Row>(of: (row: Row) => Change): Column<Row>[] {
  return [
    { id: "change_pct", title: "Change", value: (row) => of(row).change, cell: (row) => changeCell(of(row)) },
    { id: "change_pct_low", title: "Interval", tip: "Where the true change probably lies.", value: (row) => of(row).low, cell: (row) => span("muted", rangeText(of(row))) },
    { id: "change_pct_high", title: "", hidden: true, value: (row) => of(row).high },
    { id: "verdict", title: "Verdict", kind: "text", value: (row) => of(row).verdict },
  ];
}

function flameCard({ profile, metric, state, go }: Context, comparison: Comparison): HTMLElement {
  const text = (value: number): string => amount(value, metric.unit);
  const largest = comparison.rows.reduce((most, row) => Math.max(most, row.significant ? Math.abs(row.new - row.base) : 0), 0);
  const noise = tint("faint", 0.7);
  const style: FlameStyle<Node> = {
    mostRows: 30,
    label: ({ label, change }) => (change?.significant ? `${label}  ${changeText(change)}` : label),
    colour: ({ change }) => (change?.significant ? fillOf(change.new > change.base ? "red" : "blue", Math.abs(change.new - change.base) / largest) : noise),
    tip: ({ name, base, next, change }) => {
      const own: Fact[] = change ? [["Its own code, on all paths", `${changeText(change)} (${change.verdict})`]] : [];
      return tipOf(name, [["Base, on this path", text(base)], ["New, on this path", text(next)], ...own], "Click to zoom");
    },
  };
  const chart = flameChart("Differential flame graph", treeOf(profile.payload.texts, comparison, state.mode === "base" ? "base" : "next"), style, state.zoom, (zoom) => go({ zoom }));
  const sides = [{ value: "base", label: "Base widths", tip: "Shows the calls that went away." }, { value: "", label: "New widths" }];
  return card(
    titled("Differential flame graph", "coloured by the change in each function's own code"),
    [state.zoom && link(span("muted", "Undo zoom"), () => go({ zoom: "" })), segments("Widths", sides, state.mode, (mode) => go({ mode })), chart.saveButton()],
    legend([["more", fillOf("red", 1)], ["less", fillOf("blue", 1)], ["unchanged, or within the noise", noise]], "above"),
    chart.element,
  );
}

function changesCard(context: Context, { rows }: Comparison): HTMLElement {
  const { profile, metric, state, go } = context;
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.new - row.base)), 0);
  const difference = (row: Change): Child => {
    const length = 50 * ratio(Math.abs(row.new - row.base), largest);
    const background = tint(row.significant ? (row.new > row.base ? "red" : "blue") : "grey", 0.85);
    const style = { "margin-left": `${row.new > row.base ? 50 : 50 - length}%`, width: `${length}%`, background };
    return div("share wider", span("bar", span({ style })), span("number", signed(amount(row.new - row.base, metric.unit), row.new - row.base)));
  };
  const columns: Column<Change>[] = [
    { id: "name", title: "Function", value: ({ name }) => name, cell: ({ name, label, remark }) => [span({ class: "ellipsis", tip: tipForLong(name) }, profile.payload.texts[label]), remark && badge(remark)] },
    amountColumn(context, "base", "Base", "In its own code, for one run.", ({ base }) => base),
    amountColumn(context, "new", "New", "In its own code, for one run.", (row) => row.new),
    { ...amountColumn(context, "difference", "Difference", "New less base.", (row: Change) => row.new - row.base), kind: "wide", cell: difference },
    ...changeColumns((row: Change) => row),
  ];
  const table = new Table({ name: "Changes", columns, rows, sort: state.sort, onSort: (sort) => go({ sort }), rowClass: (row) => (row.significant ? "" : "noise"), page: 15 });
  return card(titled("Changes", "the largest real change first"), table.saveButton(), table.element);
}

function variantsCard(context: Context, all: Comparison[], current: Comparison): HTMLElement {
  const choose = (comparison: Comparison): void => context.go({ variant: sideName(comparison.new), zoom: "" });
  const most = all.reduce((largest, { whole }) => Math.max(largest, whole.base, whole.new), 0);
  const cell = ({ whole }: Comparison): Child => div("share wider", bar(ratio(whole.new, most)), span("number", amount(whole.new, context.metric.unit)));
  const table = new Table<Comparison>({
    name: "Variants",
    rows: all,
    activate: choose,
    rowClass: (each) => (each === current ? "chosen" : ""),
    columns: [
      { id: "name", title: "Variant", value: (each) => sideName(each.new), cell: (each) => link(sideName(each.new), () => choose(each)) },
      { ...amountColumn(context, "new", "One run", "The total of one run.", ({ whole }: Comparison) => whole.new), kind: "wide", cell },
      ...changeColumns(({ whole }: Comparison) => whole),
    ],
  });
  return card(titled("Variants", `against ${sideName(current.base)}, with ${amount(current.whole.base, context.metric.unit)} of ${metricPhrase(context.metric)}`), table.saveButton(), table.element);
}

function tiles({ metric }: Context, comparison: Comparison): HTMLElement {
  const { whole, elapsed } = comparison;
  const change = (label: string, row: Change, tip: string): HTMLElement =>
    tile(label, changeText(row), `${tip} Below it is the interval in which it probably lies.`, [rangeText(row), row.verdict].filter(Boolean).join(": "));
  return div(
    "tiles",
    tile("Base", amount(whole.base, metric.unit), `The ${metricPhrase(metric)} of one run.`, sideName(comparison.base)),
    tile("New", amount(whole.new, metric.unit), `The ${metricPhrase(metric)} of one run.`, sideName(comparison.new)),
    change(`Change in ${metricPhrase(metric)}`, whole, "Of the total."),
    elapsed && change("Change in elapsed time", elapsed, `From ${duration(elapsed.base)} to ${duration(elapsed.new)}.`),
  );
}

function render(given: Context): Page {
  const { profile, state } = given;
  const { comparisons: all, files } = profile.payload;
  const compared = all.find((each) => each.metric === given.metric.name)?.metric ?? all.at(0)?.metric;
  const comparisons = all.filter((each) => each.metric === compared);
  const comparison = comparisons.find((each) => each.new.variant === state.variant) ?? comparisons.at(0);
  if (!comparison) {
    const remedy = "Give an earlier recording as the base, or view the recordings of a sweep together.";
    return { body: missing("Nothing to compare with", remedy, "dwell view --base old.dwell new.dwell"), command: ["diff", "BASE", ...files] };
  }
  const metric = profile.metric(comparison.metric) ?? given.metric;
  const context = { ...given, metric };
  const [verdict, ...details] = comparison.verdict;
  const body = [
    comparisons.length > 1 && variantsCard(context, comparisons, comparison),
    element(
      "section",
      "card verdict",
      element("p", {}, verdict),
      details.map((line) => div("muted", line)),
      given.metric !== metric && note(`The base has no ${metricPhrase(given.metric)}.`),
      given.selection.narrowed && note("The comparison is of the whole profiles. To narrow it, give the filter to dwell view."),
    ),
    tiles(context, comparison),
    flameCard(context, comparison),
    changesCard(context, comparison),
    comparison.warnings.length > 0 && card("Quality of the recordings", null, comparison.warnings.map(warning)),
  ];
  const unfiltered = { ...context, state: { ...state, ...NO_FILTERS }, selection: new Selection(profile, NO_FILTERS) };
  const { base, new: next } = comparison;
  const command = base.variant
    ? commandFor(unfiltered, ["diff", `--base-run=${base.variant}`, `--new-run=${next.variant ?? ""}`])
    : commandFor(unfiltered, ["diff"], true, base.files);
  return { body, command };
}

export const compare: Screen = {
  id: "compare",
  title: "Compare",
  icon: "compare",
  hasData: ({ payload }) => payload.comparisons.length > 0,
  render,
};
