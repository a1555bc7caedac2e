/** The call graph around one function. */
import { butterflyChart, type Wing } from "../charts/butterfly";
import { moduleHue } from "../charts/palette";
import { functionTotals } from "../data/code";
import { type Neighbour, neighboursBeyond, neighboursOf } from "../data/neighbours";
import { rankedFunctions } from "../data/sums";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { card, menu, note } from "../ui/controls";
import { type Child, div } from "../ui/dom";
import { amount, counted, ratio, whole } from "../ui/format";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { amountColumn, chosenFunction, costText, functionLink, nothingSelected, openSource, shareCell, titled } from "./parts";

const MOST_NEAR = 7;
const MOST_FAR = 3;
const LEAST_FAR_SHARE = 0.03;

function wingOf(context: Context, { id, total, calls }: Neighbour, middleTotal: number, further: Wing[]): Wing {
  const { profile, selection, metric, go } = context;
  const costs = selection.sums(metric).weight;
  const facts: [string, string][] = [
    ["On this path", costText(context, total)],
    ["Self, everywhere", costText(context, costs.self[id])],
  ];
  return {
    name: profile.functionLabel(id),
    detail: [total > 0 && (calls === null ? costText(context, total) : amount(total, metric.unit)), calls !== null && counted(calls, "call")].filter(Boolean).join("  ·  "),
    hue: moduleHue(profile, id),
    share: ratio(total, middleTotal),
    tip: () => tipOf(profile.functionName(id), facts, "Click to put it in the middle. Shift+click for the source."),
    activate: () => go({ function: String(id) }),
    open: () => openSource(context, id),
    further,
  };
}

function tableCard(context: Context, title: string, rows: Neighbour[], middleTotal: number): HTMLElement {
  const share = ({ total }: Neighbour): number => ratio(total, middleTotal);
  const table = new Table<Neighbour>({
    name: title,
    rows,
    page: 10,
    columns: [
      { id: "name", title: "Function", value: ({ id }) => context.profile.functionName(id), cell: ({ id }) => functionLink(context, id) },
      { id: "calls", title: "Calls", hidden: rows.every(({ calls }) => calls === null), value: ({ calls }) => calls, cell: ({ calls }) => calls !== null && whole(calls) },
      amountColumn(context, "total", "Total", "What passes between the two functions.", ({ total }) => total),
      { id: "total_pct", title: "Of the function", kind: "wide", value: (row) => 100 * share(row), cell: (row) => row.total > 0 && shareCell(share(row)) },
    ],
  });
  return card(title, table.saveButton(), rows.length > 0 ? table.element : note("None were seen."));
}

function graphCards(context: Context): Child {
  const { profile, selection, metric, go } = context;
  const costs = selection.sums(metric).weight;
  const id = chosenFunction(context, (each) => profile.isCode(each));
  const [callers, callees] = [neighboursOf(selection, metric, id, "callers"), neighboursOf(selection, metric, id, "callees")];
  const total = functionTotals(selection, metric)[id] || costs.self[id];
  const wings = (near: Neighbour[]): Wing[] =>
    near.slice(0, MOST_NEAR).map((each) => {
      const far = neighboursBeyond(each.branch).filter((other) => other.total >= LEAST_FAR_SHARE * total).slice(0, MOST_FAR);
      return wingOf(context, each, total, far.map((other) => wingOf(context, other, total, [])));
    });
  const chart = butterflyChart(wingOf(context, { id, total, calls: null }, total, []), wings(callers), wings(callees));
  const choices = [...new Set([id, ...rankedFunctions(costs.total).slice(0, 200)])].map((each) => ({
    value: String(each),
    label: profile.functionLabel(each),
  }));
  const tools = [menu("Function", choices, String(id), (chosen) => go({ function: chosen })), chart.saveButton()];
  return [
    card(titled("Call graph", `around ${profile.functionLabel(id)}`), tools, chart.element),
    div("columns", tableCard(context, "Callers", callers, total), tableCard(context, "Callees", callees, total)),
  ];
}

export const graph: Screen = {
  id: "graph",
  title: "Call graph",
  icon: "graph",
  render: (context) => ({
    body: (context.profile.tables.edges.rows === 0 ? nothingSelected(context) : null) ?? graphCards(context),
    command: commandFor(context, ["report", "--view", "graph"]),
  }),
};
