/** Functions against threads, processes or ranks, so that imbalance shows. */

import { columnChart } from "../charts/bars";
import { heatChart } from "../charts/heat";
import { tint } from "../charts/palette";
import { listText } from "../data/filters";
import type { Context, Screen } from "../shell/screen";
import { card, missing, note, segments } from "../ui/controls";
import type { Child } from "../ui/dom";
import { amount, instant, percent, whole } from "../ui/format";
import { csvButton } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { amountColumn, notesOf, nothingSelected, titled, wholeText } from "./parts";

const MOST_PARTS = 256;

/** A row of `dwell report --view balance`. The first is of all work. */
interface Row {
  name: string;
  mean: number;
  most: number;
  imbalance_pct: number;
  /** For each part; times are in microseconds. */
  amounts: number[];
}

interface Part {
  name: string;
  threads: { run: number; tid: number }[];
}

function barsCard({ profile, metric, go }: Context, row: Row, values: number[], parts: Part[]): HTMLElement {
  const text = (value: number): string => amount(value, metric.unit);
  const most = Math.max(...values);
  const chart = columnChart({
    name: "Balance",
    height: 190,
    labelWidth: 96,
    valueText: metric.unit === "nanoseconds" ? instant : text,
    bars: parts.map(({ name, threads }, at) => ({
      value: values[at],
      label: name,
      colour: values[at] === most && row.imbalance_pct > 10 ? tint("red", 0.85) : tint("blue", 0.7),
      tip: () => tipOf(name, [["Here", text(values[at])], ["Mean", text(row.mean)]], "Click to show only this on every screen"),
      activate: () => go({ threads: listText(threads.map(({ run, tid }) => profile.threadId(run, tid))) }),
    })),
  });
  return card(titled(profile.label(row.name), `most ${text(row.most)}, mean ${text(row.mean)}, imbalance ${percent(row.imbalance_pct / 100)}`), chart.saveButton(), chart.element);
}

async function render(context: Context): Promise<Child> {
  const { profile, metric, state, go } = context;
  const options = { ...context.metricOption, across: state.by, "with-callees": state.mode === "total" };
  const result = await context.run<Row, { across: string; across_choices: string[]; parts: Part[] }>(context.command(["report", "--view", "balance"], options));
  const { rows, summary } = result;
  if (summary.across_choices.length === 0 && profile.threadIds.length > 1) return missing("Only one thread is selected", "Balance compares several. Remove the filter on threads above.");
  const remedy = "Balance compares several threads, processes or ranks. For an MPI job, record every rank and view the files together.";
  if (summary.across_choices.length === 0) return missing("There is only one thread here", remedy, "mpirun -n 4 dwell record -- CMD");
  if (rows.length === 0) return nothingSelected(context);

  const [all, ...functions] = rows;
  const kept = [...summary.parts.keys()].sort((a, b) => all.amounts[b] - all.amounts[a]).slice(0, MOST_PARTS).sort((a, b) => a - b);
  const parts = kept.map((at) => summary.parts[at]);
  const scale = metric.unit === "nanoseconds" ? 1000 : 1;
  const valuesOf = ({ amounts }: Row): number[] => kept.map((at) => scale * amounts[at]);
  const chosen = functions.find(({ name }) => name === state.function) ?? all;
  const chart = heatChart({
    columns: parts.map(({ name }) => name),
    remarkTitle: "Imbalance",
    remarkTip: "How far the mean lies below the most, as a share of the most. An even split gives 0%.",
    valueText: (value) => amount(value, metric.unit),
    tip: (row, column) => tipOf(functions[row].name, [[parts[column].name, amount(valuesOf(functions[row])[column], metric.unit)]]),
    rows: functions.map((row) => ({
      name: profile.label(row.name),
      values: valuesOf(row),
      remark: percent(row.imbalance_pct / 100),
      chosen: row === chosen,
      activate: () => go({ function: row === chosen ? "" : row.name }),
    })),
  });
  const word = (across: string): string => (across === "runs" && profile.about.runs.some(({ rank }) => rank !== null) ? "ranks" : across);
  const choices = summary.across_choices.map((value) => ({ value, label: word(value).replace(/^./, (letter) => letter.toUpperCase()) }));
  const columns = summary.parts.map(({ name }, at) => amountColumn(context, name, name, "", ({ amounts }: Row) => scale * amounts[at]));
  const tools = [
    choices.length > 1 && segments("Against", choices, summary.across, (by) => go({ by })),
    segments("Cost", [{ value: "", label: "Self" }, { value: "total", label: "With callees" }], state.mode, (mode) => go({ mode })),
    csvButton<Row>("Balance", [{ id: "name", title: "", value: ({ name }) => name }, ...columns, { id: "imbalance_pct", title: "", value: (row) => row.imbalance_pct }], () => rows),
    chart.saveButton(),
  ];
  const cut = parts.length < summary.parts.length && note(`These are the ${parts.length} busiest of ${whole(summary.parts.length)}.`);
  return [
    card(titled(`Functions against ${word(summary.across)}`, wholeText(context, result)), tools, chart.element, cut, notesOf(result)),
    barsCard(context, chosen, valuesOf(chosen), parts),
  ];
}

export const balance: Screen = { id: "balance", title: "Balance", icon: "balance", key: "0", hasData: ({ threadIds }) => threadIds.length > 1, render };
