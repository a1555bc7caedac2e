/** How much of the elapsed time had how many threads at work. */
import { columnChart } from "../charts/bars";
import { fillOf } from "../charts/palette";
import { timeAtLevels } from "../data/levels";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { card, legend, note, tile } from "../ui/controls";
import { type Child, div } from "../ui/dom";
import { counted, duration, instant, percent, ratio } from "../ui/format";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { noTimes, shareCell, timeColumn, titled } from "./parts";

const FEW_CORES = 16;
const GRADES = [["idle", "grey"], ["up to half of the cores", "red"], ["over half", "orange"], ["all or nearly all", "blue"]];

function gradeOf(threads: number, cores: number): string[] {
  return GRADES[threads === 0 ? 0 : threads >= 0.85 * cores ? 3 : threads > cores / 2 ? 2 : 1];
}

function body(context: Context): Child {
  if (context.profile.tables.levels.rows === 0) return noTimes();
  const times = timeAtLevels(context.selection);
  const cores = times.length - 1;
  const elapsed = times.reduce((sum, time) => sum + time, 0);
  const mean = ratio(times.reduce((sum, time, threads) => sum + time * threads, 0), elapsed);
  const share = (threads: number): number => ratio(times[threads], elapsed);
  const colour = (threads: number): string => fillOf(gradeOf(threads, cores)[1], 2);
  const chart = columnChart({
    name: "Concurrency",
    height: 260,
    labelWidth: 24,
    valueText: instant,
    guides: [{ at: mean + 0.5, label: `mean ${mean.toFixed(2)}` }],
    bars: times.map((time, threads) => ({
      value: time,
      label: String(threads),
      colour: colour(threads),
      tip: () => tipOf(`${counted(threads, "thread")} at work`, [["Time", duration(time)], ["Of the elapsed time", percent(share(threads))]]),
    })),
  });
  const table = new Table<number>({
    name: "Concurrency",
    rows: [...times.keys()].filter((threads) => times[threads] > 0),
    page: 10,
    columns: [
      { id: "threads", title: "Threads at work", value: (threads) => threads },
      timeColumn(context, "time", "Time", "Elapsed time.", (threads) => times[threads]),
      { id: "time_pct", title: "Share", kind: "wide", value: (threads) => 100 * share(threads), cell: (threads) => shareCell(share(threads), null, colour(threads)) },
    ],
  });
  const { state } = context;
  const histogram = card(
    titled("Concurrency", "elapsed time by the number of threads at work"),
    chart.saveButton(),
    chart.element,
    legend(GRADES.map(([label, hue]) => [label, fillOf(hue, 2)])),
    [state.threads, state.focus, state.ignore].some(Boolean) && note("This counts all threads of the selected runs. Only the filters on time narrow it."),
  );
  const cards = [histogram, card("By number of threads", table.saveButton(), table.element)];
  return [
    div(
      "tiles",
      tile("Threads at work", mean.toFixed(2), "On average. Spinning at an OpenMP barrier is not work.", `of ${counted(cores, "core")}`),
      tile("Cores used", percent(mean / cores), "The mean, against the cores that the program was allowed."),
      tile("Serial", percent(share(1)), "The share of the elapsed time with exactly one thread at work.", duration(times[1])),
      tile("Idle", percent(share(0)), "The share of the elapsed time with no thread at work.", duration(times[0])),
    ),
    cores <= FEW_CORES ? div("columns", cards) : cards,
  ];
}

export const concurrency: Screen = {
  id: "concurrency",
  title: "Concurrency",
  icon: "concurrency",
  hasData: ({ tables }) => tables.levels.rows > 0,
  render: (context) => ({ body: body(context), command: commandFor(context, ["report", "--view", "concurrency"], false) }),
};
