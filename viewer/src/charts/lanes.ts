/** The kinds of lane on the timeline. */
import { type Activity, sampleAt } from "../data/activity";
import type { MarkType } from "../data/marks";
import type { Marks } from "../data/payload";
import type { Profile } from "../data/profile";
import type { Context } from "../shell/screen";
import type { Child } from "../ui/dom";
import { duration } from "../ui/format";
import { type Fact, tipOf } from "../ui/tooltip";
import { activitySpot, busiest, paintStates } from "./activity";
import type { Spot } from "./chart";
import type { Box, Painter } from "./painter";
import { fillOf, inkOn, themeColour } from "./palette";
import type { TimeScale } from "./time_axis";

const MARK_ROW = 17;
const MOST_DEPTH = 4;
const STACK_IN_TIP = 7;
/** None is that of a frame or of a thread's state. */
const TASK_HUES = ["green", "pink", "sky"];

export interface Lane {
  label: string;
  height: number;
  /** The threads that a click on the label selects. */
  threads: number[];
  kind: "process" | "thread" | "marks";
  paint(painter: Painter, spots: Spot[], box: Box): void;
}

function waitName({ payload }: Profile, group: number): string {
  const wait = payload.waits[group];
  return wait ? [payload.waitKinds[wait.kind], wait.object].filter(Boolean).join(": ") : "";
}

function momentTip({ profile }: Context, thread: number, scale: TimeScale, x: number): Child {
  const { samples, calls } = profile.tables;
  const time = scale.time(x);
  const row = sampleAt(profile, thread, time, Math.max(3 * (scale.time(x + 1) - time), 2e6));
  const facts: Fact[] = [];
  if (row >= 0 && samples.group[row]) facts.push([`Waits ${duration(samples.weight[row])}`, waitName(profile, samples.group[row])]);
  let call = row < 0 ? 0 : profile.sampleCalls[row];
  for (let shown = 0; call > 0 && shown < STACK_IN_TIP; call = calls.parent[call], shown++)
    facts.push([shown ? "from" : "in", profile.functionLabel(calls.function[call])]);
  return tipOf(`${profile.threadName(thread)} at ${duration(time)}`, facts, "Drag to zoom");
}

/** Names the waits that are wide enough to hold their name. */
function labelWaits(painter: Painter, profile: Profile, thread: number, scale: TimeScale, y: number): void {
  const { samples } = profile.tables;
  const style = { colour: themeColour("muted"), size: 10.5 };
  const end = profile.sampleStarts[thread + 1];
  for (let row = profile.sampleStarts[thread]; row < end; row++) {
    const wait = samples.group[row] ? profile.payload.waits[samples.group[row]] : null;
    if (!wait?.function) continue;
    const [left, right] = [scale.x(profile.sampleTimes[row]), scale.x(profile.sampleTimes[row] + samples.weight[row])];
    if (right - left < 70) continue;
    const place = profile.isCode(wait.function) ? ` in ${profile.functionLabel(wait.function)}` : "";
    painter.text(waitName(profile, samples.group[row]) + place, left + 5, y, { ...style, fit: right - left - 8 });
  }
}

export function threadLane(context: Context, thread: number, height: number, scale: TimeScale, activity: Activity): Lane {
  return {
    label: context.profile.threadName(thread),
    height,
    threads: [thread],
    kind: "thread",
    paint(painter, spots, box) {
      paintStates(painter, box, activity, 1);
      labelWaits(painter, context.profile, thread, scale, box.y + box.height / 2);
      spots.push({ ...box, plain: true, tip: (x) => momentTip(context, thread, scale, x) });
    },
  };
}

export function processLane(profile: Profile, label: string, threads: number[], scale: TimeScale, activity: Activity): Lane {
  return {
    label,
    height: 20,
    threads,
    kind: "process",
    paint(painter, spots, box) {
      paintStates(painter, box, { ...activity, alive: activity.alive.map((alive) => (alive > 0 ? Infinity : 0)) }, busiest(profile, activity));
      spots.push(activitySpot(box, scale, activity, label));
    },
  };
}

function markSpot({ profile, go }: Context, type: MarkType | "region", table: Marks, row: number, box: Box): Spot {
  const name = profile.payload.texts[table.name[row]];
  if (type === "region") return { ...box, tip: () => tipOf(name, [["Seen for", duration(table.length[row])]], "An OpenMP region, as the samples show it") };
  return {
    ...box,
    tip: () => tipOf(`${name} ${table.number[row]}`, [["Length", duration(table.length[row])]], `Click to show only this ${type} on every screen`),
    activate: () => go({ frame: "", task: "", slowest: "", [type]: `${name}:${table.number[row]}` }),
  };
}

/** `rows` come longest first, and a mark is left out where a longer one has taken all of its pixels. */
export function marksLane(context: Context, type: MarkType | "region", label: string, table: Marks, rows: number[], scale: TimeScale): Lane {
  const shown = rows.filter((row) => table.depth[row] < MOST_DEPTH);
  const depths = shown.reduce((most, row) => Math.max(most, table.depth[row]), 0) + 1;
  return {
    label,
    height: depths * MARK_ROW - 1,
    threads: [],
    kind: "marks",
    paint(painter, spots, lane) {
      const taken = Array.from({ length: depths }, () => new Uint8Array(Math.ceil(lane.x + lane.width) + 1));
      for (const row of shown) {
        const [left, right, depth] = [scale.x(table.start[row]), scale.x(table.start[row] + table.length[row]), table.depth[row]];
        if (right - left < 2 && taken[depth][Math.floor(left)]) continue;
        taken[depth][Math.floor(left)] = 1;
        const box = { x: left, y: lane.y + depth * MARK_ROW, width: Math.max(right - left - 1, 1), height: MARK_ROW - 1 };
        const hue = type === "frame" ? "violet" : type === "region" ? "green" : TASK_HUES[table.name[row] % TASK_HUES.length];
        const fill = fillOf(hue, type === "frame" ? table.number[row] % 2 : 0.5);
        painter.box(box, fill, 2);
        const name = type === "frame" ? String(table.number[row]) : context.profile.payload.texts[table.name[row]];
        if (box.width > 22) painter.text(name, left + 4, box.y + box.height / 2, { colour: inkOn(fill), size: 10.5, fit: box.width - 6 });
        spots.push(markSpot(context, type, table, row, box));
      }
    },
  };
}

/** The rows of the marks in view, by any key of theirs. */
export function marksInView(table: Marks, { from, to }: TimeScale, keyOf: (row: number) => number): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (let row = table.rows - 1; row >= 0; row--) {
    if (table.start[row] >= to || table.start[row] + table.length[row] <= from) continue;
    const group = groups.get(keyOf(row));
    if (group) group.push(row);
    else groups.set(keyOf(row), [row]);
  }
  return groups;
}
