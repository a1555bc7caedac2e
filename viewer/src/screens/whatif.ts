/** The elapsed time if one function took less. */

import { columnChart } from "../charts/bars";
import { tint } from "../charts/palette";
import type { Context, Screen } from "../shell/screen";
import { card, missing } from "../ui/controls";
import { type Child, div } from "../ui/dom";
import { duration, instant } from "../ui/format";
import { later } from "../ui/pending";
import { tipOf } from "../ui/tooltip";
import { chosenFunction, functionMenu, functionsOf, leadsCard, notesOf, nothingSelected, titled, warning } from "./parts";
import { resultTable } from "./result_table";

interface Prediction {
  cut_pct: number;
  wall_us: number;
  wall_us_low: number | null;
  wall_us_high: number | null;
}

async function predictions(context: Context, name: string): Promise<Child> {
  const result = await context.run<Prediction, { wall_us: number | null }>(context.command(["whatif"], {}, [context.profile.exactPattern(name)]));
  const asRecorded = { cut_pct: 0, wall_us: 1000 * (result.summary.wall_us ?? 0), wall_us_low: null, wall_us_high: null };
  const chart = columnChart({
    name: "What if",
    height: 220,
    labelWidth: 80,
    valueText: instant,
    bars: [asRecorded, ...result.rows].map(({ cut_pct: cut, wall_us: wall, wall_us_low: low, wall_us_high: high }) => {
      const label = cut ? `${cut}% less` : "as recorded";
      const range = low !== null && high !== null && `${duration(low)} to ${duration(high)}`;
      return { value: wall, label, colour: tint(cut ? "blue" : "grey", 0.7), tip: () => tipOf(label, [["Elapsed", duration(wall)], range !== false && ["Between", range]]) };
    }),
  });
  const table = resultTable(context, "What if", result);
  return [
    leadsCard(result.leads),
    div("columns", card("Elapsed time", chart.saveButton(), chart.element), card("Predictions", table.saveButton(), table.element, notesOf(result), result.warnings.map(warning))),
  ];
}

async function render(context: Context): Promise<Child> {
  const { rows } = await functionsOf(context);
  const name = chosenFunction(context, rows);
  if (name === undefined) return nothingSelected(context);
  const { wholeRun } = context.profile.about.has;
  if (!wholeRun) context.commands.push(context.command(["whatif"], {}, [context.profile.exactPattern(name)]));
  const title = titled(`What if ${context.profile.label(name)} were faster?`, "with its callees and its waits");
  const head = card(title, functionMenu(context, rows, name));
  head.classList.add("bare");
  return [head, !wholeRun ? missing("A prediction needs the whole run", "This page holds only a selection. The command below reads the recording.") : later(predictions(context, name))];
}

export const whatIf: Screen = { id: "whatif", title: "What if", icon: "whatif", key: "w", hasData: ({ hasTimes }) => hasTimes, render };
