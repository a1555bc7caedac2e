/** The longest stretches in which an event loop did not return to its wait. */

import { listText, timeText } from "../data/filters";
import type { Context, Screen } from "../shell/screen";
import { card, link, missing } from "../ui/controls";
import type { Child } from "../ui/dom";
import { duration } from "../ui/format";
import { filtersLeaveNo, notesOf, noTimes, titled } from "./parts";
import { resultTable, sorting, sortOption } from "./result_table";

interface Stall {
  start_us: number;
  duration_us: number;
  run: number | null;
  tid: number;
}

async function render(context: Context): Promise<Child> {
  const { profile, go } = context;
  if (!profile.hasTimes) return noTimes();
  const stalls = await context.run<Stall>(context.command(["report", "--view", "stalls"], sortOption(context)));
  if (stalls.rows.length === 0) return context.narrowed ? filtersLeaveNo(context, "stalls") : missing("No stalls", stalls.notes.join(" "));
  const choose = ({ start_us: start, duration_us: length, run, tid }: Stall): void =>
    go({ screen: "flame", metric: "wall", time: timeText(start, start + length, profile.manifest.timeStep), threads: listText([profile.threadId(run ?? 1, tid)]) });
  const cells = { start_us: (stall: Stall) => link(duration(stall.start_us), () => choose(stall), "Show only this stall, on every screen") };
  const table = resultTable(context, "Stalls", stalls, { ...sorting(context), cells, activate: choose, page: 20 });
  return card(titled("Stalls", stalls.title), table.saveButton(), table.element, notesOf(stalls));
}

export const stalls: Screen = { id: "stalls", title: "Stalls", icon: "stalls", key: "s", hasData: ({ hasTimes }) => hasTimes, render };
