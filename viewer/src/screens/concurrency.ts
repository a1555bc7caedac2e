/** How much of the elapsed time had how many threads at work. */

import { columnChart } from "../charts/bars";
import { fillOf } from "../charts/palette";
import { sectionOf } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { card, tile } from "../ui/controls";
import { type Child, div } from "../ui/dom";
import { counted, duration, instant, percent } from "../ui/format";
import { later } from "../ui/pending";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { filtersLeaveNo, noTimes, shareCell, timeColumn, titled } from "./parts";
import { resultTable } from "./result_table";

const FEW_CORES = 16;
const GRADES = [["stalled", "grey"], ["up to half of the cores", "red"], ["over half", "orange"], ["all or nearly all", "blue"]];

interface Level {
  threads: number;
  elapsed_us: number;
  elapsed_pct: number;
}

function gradeOf(threads: number, cores: number): string[] {
  return GRADES[threads === 0 ? 0 : threads >= 0.85 * cores ? 3 : threads > cores / 2 ? 2 : 1];
}

async function functionsCard(context: Context): Promise<Child> {
  const functions = sectionOf(await context.run(context.command(["report", "--view", "concurrency"])), "functions");
  const table = functions && resultTable(context, "Functions by elapsed time", functions);
  return table && functions.rows.length > 0 && card("Functions by elapsed time", table.saveButton(), table.element);
}

async function render(context: Context): Promise<Child> {
  if (!context.profile.hasTimes) return noTimes();
  const { times, elapsed, mean, cores } = await context.plot("levels");
  if (times.length === 0) return filtersLeaveNo(context, "threads");
  const rows = times.map((time, threads): Level => ({ threads, elapsed_us: time, elapsed_pct: (100 * time) / elapsed }));
  const colour = ({ threads }: Level): string => fillOf(gradeOf(threads, cores ?? rows.length - 1)[1], 2);
  const chart = columnChart({
    name: "Concurrency",
    height: 260,
    labelWidth: 24,
    valueText: instant,
    guides: [{ at: mean + 0.5, label: `mean ${mean.toFixed(2)}` }],
    bars: rows.map((level) => ({
      value: level.elapsed_us,
      label: String(level.threads),
      colour: colour(level),
      tip: () => tipOf(`${counted(level.threads, "thread")} at work`, [["Time", duration(level.elapsed_us)], ["Of the elapsed time", percent(level.elapsed_pct / 100)]]),
    })),
  });
  const table = new Table<Level>({
    name: "Concurrency",
    rows: rows.filter(({ elapsed_us }) => elapsed_us > 0),
    page: 10,
    columns: [
      { id: "threads", title: "Threads at work", value: ({ threads }) => threads },
      timeColumn("elapsed", "Time", "Elapsed time.", ({ elapsed_us }) => elapsed_us),
      { id: "elapsed_pct", title: "Share", kind: "wide", value: ({ elapsed_pct }) => elapsed_pct, cell: (level) => shareCell([level.elapsed_pct, null, null], colour(level)) },
    ],
  });
  const key = chart.legend(GRADES.filter((grade) => rows.some(({ threads }) => gradeOf(threads, cores ?? rows.length - 1) === grade)).map(([label, hue]) => [cores ? label : label.replace("the cores", "the most"), fillOf(hue, 2)]));
  const cards = [card(titled("Concurrency", `elapsed time by the number of threads at work, over ${duration(elapsed)}`), chart.saveButton(), chart.element, key), card("By number of threads", table.saveButton(), table.element)];
  const [stalled, serial] = rows;
  return [
    div(
      "tiles",
      tile("Threads at work", mean.toFixed(2), "On average. Spinning in OpenMP or MPI is not work.", cores ? `of ${counted(cores, "core")}` : ""),
      cores !== null && tile("Cores used", percent(mean / cores), "The mean, against the cores that the program was allowed."),
      tile("Serial", percent(serial.elapsed_pct / 100), "The share of the elapsed time with exactly one thread at work.", duration(serial.elapsed_us)),
      tile("Stalled", percent(stalled.elapsed_pct / 100), "The share of the elapsed time with no thread at work, as all wait for something or for a core.", duration(stalled.elapsed_us)),
    ),
    rows.length <= FEW_CORES + 1 ? div("columns", cards) : cards,
    later(functionsCard(context)),
  ];
}

export const concurrency: Screen = { id: "concurrency", title: "Concurrency", icon: "concurrency", key: "8", hasData: ({ hasTimes }) => hasTimes, render };
