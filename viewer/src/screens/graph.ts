/** The call graph around one function. */

import { butterflyChart, type Wing } from "../charts/butterfly";
import { moduleHue } from "../charts/palette";
import type { Neighbour } from "../engine/plots";
import type { Context, Screen } from "../shell/screen";
import { card, note } from "../ui/controls";
import { type Child, div } from "../ui/dom";
import { amount, counted, percent, ratio, whole } from "../ui/format";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { amountColumn, chosenFunction, functionLink, functionMenu, functionsOf, nothingSelected, openSource, shareCell, shareOf, titled } from "./parts";

const MOST_NEAR = 7;
const MOST_FAR = 3;
const LEAST_FAR_SHARE = 0.03;

function wingOf(context: Context, { id, total, calls, further }: Neighbour, middleTotal: number): Wing {
  const { profile, metric, go } = context;
  const [name, share] = [profile.functionName(id), ratio(total, middleTotal)];
  return {
    name: profile.label(name),
    detail: [total > 0 && amount(total, metric.unit), calls === null ? percent(share) : counted(calls, "call")].filter(Boolean).join("  ·  "),
    hue: moduleHue(profile, id),
    share,
    tip: () => tipOf(name, [["On this path", amount(total, metric.unit)], ["Of the middle function", percent(share)]], "Click to put it in the middle. Shift+click for the source."),
    activate: () => go({ function: name }),
    open: () => openSource(context, name),
    further: further.filter((other) => other.total >= LEAST_FAR_SHARE * middleTotal).slice(0, MOST_FAR).map((other) => wingOf(context, other, middleTotal)),
  };
}

function tableCard(context: Context, title: string, rows: Neighbour[], middleTotal: number): HTMLElement {
  const nameOf = ({ id }: Neighbour): string => context.profile.functionName(id);
  const table = new Table<Neighbour>({
    name: title,
    rows,
    page: 10,
    columns: [
      { id: "name", title: "Function", value: nameOf, cell: (row) => functionLink(context, nameOf(row)) },
      { id: "calls", title: "Calls", hidden: rows.every(({ calls }) => calls === null), value: ({ calls }) => calls, cell: ({ calls }) => calls !== null && whole(calls) },
      amountColumn(context, "total", "Total", "What passes between the two functions. In a recursion a stack counts for each neighbour on it.", ({ total }) => total),
      { id: "total_pct", title: "Of the function", kind: "wide", value: ({ total }) => shareOf(total, middleTotal)[0], cell: ({ total }) => total > 0 && shareCell(shareOf(total, middleTotal)) },
    ],
  });
  return card(title, table.saveButton(), rows.length > 0 ? table.element : note("None were seen."));
}

async function render(context: Context): Promise<Child> {
  const { profile } = context;
  const { rows } = await functionsOf(context);
  const name = chosenFunction(context, rows);
  context.commands.push(context.command(["report", "--view", "graph"], { ...context.metricOption, from: name }));
  if (name === undefined || rows.length === 0) return nothingSelected(context);
  const id = profile.functionId(name);
  const { callers, callees } = await context.plot("neighbours", { ...context.metricOption, path: String(id), lanes: String(MOST_NEAR) });
  const own = rows.find((row) => row.name === name);
  const total = own?.total ?? own?.self ?? 0;
  const wings = (near: Neighbour[]): Wing[] => near.slice(0, MOST_NEAR).map((each) => wingOf(context, each, total));
  const chart = butterflyChart(wingOf(context, { id, total, calls: own?.calls ?? null, further: [] }, total), wings(callers), wings(callees));
  const limits = note(`The picture has the ${MOST_NEAR} largest on each side, and up to ${MOST_FAR} of theirs that have ${percent(LEAST_FAR_SHARE)} or more. The tables have all.`);
  return [
    card(titled("Call graph", `around ${profile.label(name)}`), [functionMenu(context, rows, name), chart.saveButton()], chart.element, limits),
    div("columns", tableCard(context, "Callers", callers, total), tableCard(context, "Callees", callees, total)),
  ];
}

export const graph: Screen = { id: "graph", title: "Call graph", icon: "graph", key: "5", render };
