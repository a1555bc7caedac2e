/** How long frames and tasks took, and what the slowest did that the others did not. */
import { type Bar, columnChart } from "../charts/bars";
import { tint } from "../charts/palette";
import { NO_FILTERS } from "../data/filters";
import { allSeries, percentile, type Series } from "../data/marks";
import type { ExtraWork, Slowest } from "../data/payload";
import { Selection } from "../data/selection";
import { commandFor } from "../shell/command";
import type { Context, Page, Screen } from "../shell/screen";
import { badge, button, card, link, missing, note, tile } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { counted, duration, instant, ratio, roundStep, whole } from "../ui/format";
import { type Column, Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { functionLink, shareCell, timeColumn, titled } from "./parts";

const MOST_COLUMNS = 300;

function totalOf({ table, rows }: Series): number {
  return rows.reduce((sum, row) => sum + table.length[row], 0);
}

/** The filters on marks are left out, so that a chosen frame is still seen among the others. */
function seriesInView({ profile, state }: Context): Series[] {
  const selection = new Selection(profile, { ...NO_FILTERS, time: state.time, threads: state.threads });
  const processes = profile.threadsBy("process", selection.threadIds);
  return [...allSeries(profile, "frame"), ...allSeries(profile, "task")].flatMap((series) => {
    const { thread, start, length } = series.table;
    const owner = (row: number): number => (series.type === "task" ? thread[row] : (processes.get(profile.payload.threads[thread[row]].process)?.[0] ?? 0));
    const isKept = (row: number): boolean => selection.keptLength(owner(row), start[row], length[row] || 1) > length[row] / 2;
    const rows = selection.narrowed ? series.rows.filter(isKept) : series.rows;
    return rows.length > 0 ? [{ ...series, rows }] : [];
  });
}

function colourOf(series: Series, length: number): string {
  return length > 1.5 * percentile(series, 50) ? tint("red", 0.85) : tint("blue", 0.7);
}

function histogram(series: Series): HTMLElement {
  const step = Math.max(1, roundStep(percentile(series, 100), 60));
  const counts = new Array<number>(Math.floor(percentile(series, 100) / step) + 1).fill(0);
  for (const row of series.rows) counts[Math.floor(series.table.length[row] / step)]++;
  const chart = columnChart({
    name: "Distribution",
    height: 200,
    labelWidth: 64,
    leastStep: 1,
    valueText: whole,
    guides: [{ at: percentile(series, 50) / step, label: "median" }, { at: percentile(series, 99) / step, label: "99%" }],
    bars: counts.map((count, bin) => ({
      value: count,
      label: instant(bin * step, step),
      colour: colourOf(series, bin * step),
      tip: () => tipOf(`${duration(bin * step)} to ${duration((bin + 1) * step)}`, [["Count", whole(count)]]),
    })),
  });
  return card(titled("Distribution", `${series.type}s by their length`), chart.saveButton(), chart.element);
}

/** Where there are too many, a column shows the longest of several. */
function inOrder({ go }: Context, series: Series): HTMLElement {
  const { table, type, name } = series;
  const rows = Int32Array.from(series.rows).sort((a, b) => table.start[a] - table.start[b]);
  const stride = Math.ceil(rows.length / MOST_COLUMNS);
  const bars: Bar[] = [];
  for (let first = 0; first < rows.length; first += stride) {
    const row = rows.subarray(first, first + stride).reduce((a, b) => (table.length[b] > table.length[a] ? b : a));
    const facts: [string, string][] = [["Length", duration(table.length[row])], ["Starts at", duration(table.start[row])]];
    bars.push({
      value: table.length[row],
      label: String(table.number[rows[first]]),
      colour: colourOf(series, table.length[row]),
      tip: () => tipOf(`${name} ${table.number[row]}`, facts, `Click to show only this ${type} on every screen`),
      activate: () => go({ frame: "", task: "", slowest: "", [type]: `${name}:${table.number[row]}` }),
    });
  }
  const chart = columnChart({ name: "In order", height: 200, labelWidth: 48, valueText: instant, bars });
  return card(titled("In order", stride > 1 ? `the longest of each ${stride}` : `click a ${type} to select it`), chart.saveButton(), chart.element);
}

function slowestCard(context: Context, series: Series): Child {
  const { profile, selection, go } = context;
  const { type, name } = series;
  const slowest = profile.payload.slowest.find((each) => each.type === type && each.name === name);
  if (!slowest || slowest.extra.length === 0) return null;
  const { waitKinds } = profile.payload;
  const extra = ({ slow, median }: ExtraWork | Slowest): number => slow - median;
  const columns: Column<ExtraWork>[] = [
    {
      id: "name",
      title: "Function",
      value: (work) => profile.functionName(work.function),
      cell: (work) => [
        functionLink(context, work.function),
        work.wait > 0 && badge(waitKinds[work.wait]),
        span("ellipsis muted", work.object),
        work.elsewhere && badge("on another thread"),
      ],
    },
    { id: "wait", title: "", hidden: true, value: ({ wait }) => (wait ? waitKinds[wait] : null) },
    timeColumn(context, "median", "In a median one", `The mean for one ${type}.`, ({ median }) => median),
    timeColumn(context, "slow", "In a slow one", `The mean for one ${type}.`, ({ slow }) => slow),
    {
      id: "extra_pct",
      title: "Of the difference",
      kind: "wide",
      value: (work) => 100 * ratio(extra(work), extra(slowest)),
      cell: (work) => shareCell(ratio(extra(work), extra(slowest)), null, tint("red", 0.85)),
    },
  ];
  const table = new Table({ name: "Slowest", columns, rows: slowest.extra, page: 6 });
  const all = allSeries(profile, type).find((each) => each.name === name) ?? series;
  // Rounded down, since the filter takes the next whole number of them.
  const share = String(Math.floor((1e6 * slowest.count) / all.rows.length - 0.001) / 1e4);
  const choose = button("Select them", () => go({ frame: "", task: "", [type]: name, slowest: share }), "Show only these on every screen");
  return card(
    titled(`What the ${counted(slowest.count, `slowest ${type}`)} did more of`, `${duration(slowest.slow)} each, against ${duration(slowest.median)}`),
    [choose, table.saveButton()],
    table.element,
    selection.narrowed && note("This comparison covers the whole recording."),
  );
}

function seriesCard(context: Context, all: Series[], current: Series): HTMLElement {
  const choose = ({ type, name }: Series): void => context.go({ by: `${type}:${name}` });
  const at = (title: string, id: string, percent: number): Column<Series> =>
    timeColumn(context, id, title, `${percent}% took at most this long.`, (series) => percentile(series, percent));
  const table = new Table<Series>({
    name: "Frames and tasks",
    rows: all,
    page: 10,
    activate: choose,
    rowClass: (series) => (series === current ? "chosen" : ""),
    columns: [
      { id: "name", title: "Name", value: ({ name }) => name, cell: (series) => link(series.name, () => choose(series)) },
      { id: "type", title: "Kind", kind: "text", value: ({ type }) => type },
      { id: "count", title: "Count", value: ({ rows }) => rows.length, cell: ({ rows }) => whole(rows.length) },
      timeColumn(context, "total", "Total", "All of them together.", totalOf),
      at("Median", "p50", 50),
      at("90%", "p90", 90),
      at("99%", "p99", 99),
      at("Longest", "max", 100),
    ],
  });
  return card("Frames and tasks", table.saveButton(), table.element);
}

function tiles(series: Series): HTMLElement {
  const { rows, table, type, name } = series;
  const first = rows.reduce((least, row) => Math.min(least, table.start[row]), Infinity);
  const last = rows.reduce((most, row) => Math.max(most, table.start[row] + table.length[row]), 0);
  const at = (label: string, percent: number): HTMLElement => tile(label, duration(percentile(series, percent)), `${percent}% took at most this long.`);
  const rate = `${ratio(rows.length * 1e9, last - first).toFixed(1)} a second`;
  return div("tiles", tile(name, whole(rows.length), `The number of ${type}s.`, rate), at("Median", 50), at("90th percentile", 90), at("99th percentile", 99), at("Longest", 100));
}

function render(context: Context): Page {
  const all = seriesInView(context)
    .map((series) => ({ series, total: totalOf(series) }))
    .sort((a, b) => a.series.type.localeCompare(b.series.type) || b.total - a.total)
    .map(({ series }) => series);
  const current = all.find(({ type, name }) => `${type}:${name}` === context.state.by) ?? all.at(0);
  const unmarked = { ...context, selection: new Selection(context.profile, { ...context.state, frame: "", task: "" }) };
  const command = commandFor(unmarked, ["report", "--view", current?.type === "task" ? "tasks" : "frames"], false);
  if (!current) {
    const remedy = "Mark frames and tasks with dwell.h, or with the ITT calls that VTune reads, and record as usual.";
    return { body: missing("No frames or tasks here", remedy, "dwell_frame_begin(\"frame\"); ... dwell_frame_end(\"frame\");"), command };
  }
  const body = [tiles(current), div("columns", histogram(current), inOrder(context, current)), slowestCard(context, current), seriesCard(context, all, current)];
  return { body, command };
}

export const frames: Screen = {
  id: "frames",
  title: "Frames and tasks",
  icon: "frames",
  hasData: ({ tables }) => tables.frames.rows + tables.tasks.rows > 0,
  render,
};
