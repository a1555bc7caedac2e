/** The longest stretches in which an event loop did not return to its wait. */

import { stateColours } from "../charts/activity";
import { Chart } from "../charts/chart";
import type { Box } from "../charts/painter";
import { themeColour } from "../charts/palette";
import { dragToChoose, TimeScale } from "../charts/time_axis";
import { listText, timeText } from "../data/filters";
import type { RowStyle } from "../engine/result";
import { cpuUse } from "../shell/header";
import type { Context, Screen } from "../shell/screen";
import { button, card, missing } from "../ui/controls";
import { type Child, span } from "../ui/dom";
import { duration } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { filtersLeaveNo, functionLink, notesOf, noTimes, titled } from "./parts";
import { resultTable, sorting, sortOption } from "./result_table";

const [TOP, HEIGHT] = [38, 160];

interface Stall extends Record<"start_us" | "duration_us", number>, Record<"blocked_us" | "runnable_us" | "run", number | null> {
  name: string | null;
  tid: number;
}

function showStacks({ profile, go }: Context, { start_us: start, duration_us: length, run, tid }: Stall): void {
  go({ screen: "flame", metric: "wall", time: timeText(start, start + length, profile.manifest.timeStep), threads: listText([profile.threadId(run ?? 1, tid)]) });
}

/** Each stands where it happened, as tall as it was long. */
function stallsInTime(context: Context, rows: Stall[], window: [number, number]): HTMLElement {
  const { running, runnable } = stateColours();
  const blocked = themeColour("grey");
  const longest = rows.reduce((most, { duration_us: length }) => Math.max(most, length), 0);
  const scaleFor = (width: number): TimeScale => new TimeScale(...window, 0, width);
  const chart = new Chart("Stalls over time", (width) => ({
    height: HEIGHT,
    paint(painter, spots) {
      const scale = scaleFor(width);
      scale.paint(painter, 8, HEIGHT);
      const labelled: number[] = [];
      for (const stall of [...rows].sort((a, b) => b.duration_us - a.duration_us)) {
        const { start_us: start, duration_us: length, name } = stall;
        const boxOf = (part: number): Box => ({ x: scale.x(start), y: HEIGHT - ((HEIGHT - TOP) * part) / longest, width: Math.max(scale.x(start + length) - scale.x(start), 3), height: ((HEIGHT - TOP) * part) / longest });
        const [box, ready] = [boxOf(length), length - (stall.blocked_us ?? 0)];
        for (const [part, colour] of [[length, blocked], [ready, runnable], [ready - (stall.runnable_us ?? 0), running]] as const) painter.box(boxOf(part), colour);
        const x = Math.min(box.x, width - 60);
        if (labelled.every((left) => Math.abs(left - x) > 60)) {
          painter.text(duration(length), x, box.y - 8, { colour: themeColour("text"), size: 11 });
          labelled.push(x);
        }
        spots.push({ ...box, tip: () => tipOf(name ?? "Stall", [["Lasted", duration(length)], ["From", duration(start)]], "Click to see its stacks"), activate: () => showStacks(context, stall) });
      }
    },
  }));
  dragToChoose(context, chart, scaleFor);
  return card(titled("Stalls over time", "click one to see its stacks"), chart.saveButton(), chart.element, chart.legend([["running", running], ["runnable, waiting for a core", runnable], ["blocked", blocked]]));
}

async function render(context: Context): Promise<Child> {
  if (!context.profile.hasTimes) return noTimes();
  const stalls = await context.run<Stall>(context.command(["report", "--view", "stalls"], sortOption(context)));
  if (stalls.rows.length === 0) return context.filtered ? filtersLeaveNo(context, "stalls") : missing("No stalls", stalls.notes.join(" "));
  const choose = (stall: Stall): void => showStacks(context, stall);
  const cells = { name: (stall: Stall & RowStyle) => [stall.name && functionLink(context, stall.name), span("muted", stall.suffix), button("Stacks", () => choose(stall), "Show only this stall, on every screen")] };
  const table = resultTable(context, "Stalls", stalls, { ...sorting(context), cells, activate: choose, page: 20 });
  const use = await cpuUse(context);
  return [card(titled("Stalls", stalls.title), table.saveButton(), table.element, notesOf(stalls)), use && stallsInTime(context, stalls.rows, use.window)];
}

export const stalls: Screen = { id: "stalls", title: "Stalls", icon: "stalls", key: "s", hasData: ({ hasTimes }) => hasTimes, render };
