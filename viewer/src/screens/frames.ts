/** How long frames and tasks took, and what the slowest did that the others did not. */

import { columnChart } from "../charts/bars";
import type { Chart } from "../charts/chart";
import { markFilters } from "../charts/lanes";
import { tint } from "../charts/palette";
import type { Plots } from "../engine/plots";
import { type Result, sectionOf } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { badge, button, card, link, missing, tile } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { duration, instant, whole } from "../ui/format";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { filtersLeaveNo, functionLink, notesOf, timeColumn, titled } from "./parts";
import { resultTable } from "./result_table";

const MOST_COLUMNS = "300";
const SLOW = 1.5;

type MarkType = "frame" | "task";

/** A row of `dwell report --view frames` or `--view tasks`. */
interface Series extends Record<"count" | "total_us" | "p50_us" | "p90_us" | "p99_us" | "max_us", number> {
  type: MarkType;
  name: string;
  per_second: number | null;
}

interface ExtraWork {
  name: string;
  kind: string;
  object: string | null;
  other_thread: boolean;
}

function legendOf(chart: Chart): HTMLElement {
  return chart.legend([["usual", tint("blue", 0.7)], [`over ${SLOW} times the median`, tint("red", 0.85)]]);
}

function colourOf(series: Series, length: number): string {
  return length > SLOW * series.p50_us ? tint("red", 0.85) : tint("blue", 0.7);
}

function histogram(series: Series, { step, counts }: Plots["series"]): HTMLElement {
  const chart = columnChart({
    name: "Distribution",
    height: 200,
    labelWidth: 64,
    leastStep: 1,
    valueText: whole,
    guides: [{ at: series.p50_us / step, label: "median" }, { at: series.p99_us / step, label: "99%" }],
    bars: counts.map((count, bin) => ({
      value: count,
      label: instant(bin * step, step),
      colour: colourOf(series, bin * step),
      tip: () => tipOf(`${duration(bin * step)} to ${duration((bin + 1) * step)}`, [["Count", whole(count)]]),
    })),
  });
  return card(titled("Distribution", `${series.type}s by their length`), chart.saveButton(), chart.element, legendOf(chart));
}

function inOrder({ profile, state, go }: Context, series: Series, { marks, stride }: Plots["series"]): HTMLElement {
  const { type, name } = series;
  const bars = marks.map((mark) => ({
    value: mark.length,
    label: String(mark.number),
    colour: state[type] === `${name}:${mark.number}` ? tint("text", 1) : colourOf(series, mark.length),
    tip: () => tipOf(`${name} ${mark.number}`, [["Length", duration(mark.length)], ["Starts at", duration(mark.start)]], `Click to show only this ${type} on every screen`),
    activate: () => go(markFilters(profile, type, name, mark)),
  }));
  const chart = columnChart({ name: "In order", height: 200, labelWidth: 48, valueText: instant, bars });
  return card(titled("In order", stride > 1 ? `the longest of each ${stride}` : `click a ${type} to select it`), chart.saveButton(), chart.element, legendOf(chart));
}

function slowestCard(context: Context, { type, name, count }: Series, result: Result<unknown>): Child {
  const [extra, slowest] = [sectionOf<ExtraWork>(result, "extra"), sectionOf(result, "slowest")];
  if (!extra) return null;
  const what = (work: ExtraWork): Child => [
    functionLink(context, work.name),
    work.kind !== "cpu" && badge(work.kind),
    span("ellipsis muted", work.object),
    work.other_thread && badge("on another thread"),
  ];
  const table = resultTable(context, "Slowest", extra, { cells: { _what: what }, page: 6 });
  const number = Number(/^What the (\d+) slowest/.exec(extra.title ?? "")?.[1] ?? slowest?.rows.length ?? 1);
  // Rounded down, since the filter takes the next whole number of them.
  const share = String(Math.floor((1e6 * number) / count - 0.001) / 1e4);
  const choose = button("Select them", () => context.go({ frame: "", task: "", [type]: name, slowest: share }), "Show only these on every screen");
  return card(extra.title, [choose, table.saveButton()], extra.rows.length > 0 && table.element, notesOf(extra));
}

function seriesCard(context: Context, all: Series[], current: Series): HTMLElement {
  const choose = ({ type, name }: Series): void => context.go({ by: `${type}:${name}` });
  const table = new Table<Series>({
    name: "Frames and tasks",
    rows: all,
    page: 10,
    activate: choose,
    rowClass: (series) => (series === current ? "chosen" : ""),
    columns: [
      { id: "name", title: "Name", value: ({ name }) => name, cell: (series) => link(series.name, () => choose(series)) },
      { id: "type", title: "Kind", kind: "text", value: ({ type }) => type },
      { id: "count", title: "Count", value: ({ count }) => count, cell: ({ count }) => whole(count) },
      timeColumn("total", "Total", "All of them together.", ({ total_us }) => total_us),
      timeColumn("p50", "Median", "Half took at most this long.", ({ p50_us }) => p50_us),
      timeColumn("p90", "90%", "90% took at most this long.", ({ p90_us }) => p90_us),
      timeColumn("p99", "99%", "99% took at most this long.", ({ p99_us }) => p99_us),
      timeColumn("max", "Longest", "The longest of them.", ({ max_us }) => max_us),
    ],
  });
  return card("Frames and tasks", table.saveButton(), table.element);
}

function tiles(series: Series): HTMLElement {
  const at = (label: string, length: number, percent: number): HTMLElement => tile(label, duration(length), `${percent}% took at most this long.`);
  return div(
    "tiles",
    tile(series.name, whole(series.count), `The number of ${series.type}s.`, series.per_second ? `${series.per_second.toFixed(1)} a second` : ""),
    at("Median", series.p50_us, 50),
    at("90th percentile", series.p90_us, 90),
    at("99th percentile", series.p99_us, 99),
    at("Longest", series.max_us, 100),
  );
}

function countersCard(context: Context, result: Result<unknown>): Child {
  const counters = sectionOf(result, "counters");
  const table = counters && resultTable(context, "Counters", counters, { cells: { name: ({ name }) => String(name) } });
  return table && card(titled("Counters", "values that the program reported; the timeline draws them"), table.saveButton(), table.element);
}

async function render(context: Context): Promise<Child> {
  const { has } = context.profile.about;
  const remedy = "Mark frames and tasks with dwell.h, or with the ITT calls that VTune reads, and record as usual.";
  if (!has.frames && !has.tasks && !has.counters) return missing("No frames or tasks were marked", remedy, 'dwell_frame_begin("frame"); ... dwell_frame_end("frame");');
  // A chosen frame is still seen among the others.
  const unmarked = { frame: false, task: false, slowest: false };
  const types = (["frame", "task"] as const).filter((type) => has[`${type}s`] || (type === "frame" && !has.tasks));
  const results = await Promise.all(types.map((type) => context.run<Series>(context.command(["report", "--view", `${type}s`], unmarked))));
  const all = results.flatMap(({ rows }, at) => rows.map((row) => ({ ...row, type: types[at] })));
  const current = all.find(({ type, name }) => `${type}:${name}` === context.state.by) ?? all.at(0);
  const counters = countersCard(context, results[0]);
  if (!current) return counters ?? filtersLeaveNo(context, "frames or tasks");
  const { type, name } = current;
  const plot = await context.plot("series", { ...unmarked, name: `${type}:${name}`, bins: MOST_COLUMNS });
  const own = results[types.indexOf(type)];
  const isCompared = sectionOf<{ name: string }>(own, "slowest")?.rows.at(0)?.name === name;
  const compared = isCompared ? own : await context.run(context.command(["report", "--view", `${type}s`], { ...unmarked, [type]: name }));
  return [tiles(current), div("columns", histogram(current, plot), inOrder(context, current, plot)), slowestCard(context, current, compared), seriesCard(context, all, current), counters];
}

export const frames: Screen = { id: "frames", title: "Frames and tasks", icon: "frames", key: "9", hasData: ({ about: { has } }) => has.frames || has.tasks || has.counters, render };
