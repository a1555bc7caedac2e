/** The kinds of lane on the timeline. */

import { listText, timeText } from "../data/filters";
import type { Profile } from "../data/profile";
import type { Activity, Counter, Mark, Wait } from "../engine/plots";
import { threadOptions } from "../shell/command";
import type { Context } from "../shell/screen";
import type { State } from "../shell/state";
import { append, type Child, div } from "../ui/dom";
import { duration, whole } from "../ui/format";
import { track } from "../ui/pending";
import { type Fact, keepTipInView, tipOf } from "../ui/tooltip";
import { activitySpot, busiest, paintStates } from "./activity";
import type { Spot } from "./chart";
import { type Box, fitted, type Painter } from "./painter";
import { fillOf, inkOn, themeColour, tint } from "./palette";
import type { TimeScale } from "./time_axis";

const MARK_ROW = 17;
export const MOST_DEPTH = 64;
/** None is that of a frame or of a thread's state. */
const TASK_HUES = ["green", "pink", "sky"];

export interface Lane {
  label: string;
  /** Shown with the label, such as a process's command line. */
  detail?: string | null;
  height: number;
  /** The threads that a click on the label selects. */
  threads: number[];
  kind: "process" | "thread" | "marks";
  /** The timeline scrolls to it. */
  chosen?: boolean;
  paint(painter: Painter, spots: Spot[], box: Box): void;
}

function waitName({ kind, object }: Wait): string {
  return [kind, object].filter(Boolean).join(": ");
}

/** The engine is asked for the stack only if the pointer is still there when its turn comes. */
function momentTip(context: Context, thread: number, scale: TimeScale, x: number): Child {
  const { profile } = context;
  const time = scale.time(x);
  const reach = Math.min(Math.max(3 * (scale.time(x + 1) - time), 2e6), time);
  const title = `${profile.threadName(thread)} at ${duration(time)}`;
  const tip = div("", tipOf(title, [], "Drag to zoom"));
  const unfiltered = { run: false, process: false, thread: false, frame: false, task: false, slowest: false };
  const options = { ...unfiltered, ...threadOptions(profile, [thread]), time: timeText(time - reach, time + reach, 1) };
  track(
    context.plot("moment", options, () => tip.isConnected).then(({ wait, stack, depth }) => {
      const frames = stack.map((id, at): Fact => [at ? "from" : "in", profile.label(profile.functionName(id))]);
      const facts: (Fact | false)[] = [wait ? [`Waits ${duration(wait.length)}`, waitName(wait)] : false, ...frames];
      tip.replaceChildren();
      append(tip, [tipOf(title, [...facts, depth > stack.length && ["and", `${whole(depth - stack.length)} more`]], "Drag to zoom")]);
      keepTipInView();
    }),
  );
  return tip;
}

export function threadLane(context: Context, thread: number, height: number, scale: TimeScale, activity: Activity, waits: Wait[]): Lane {
  const { profile } = context;
  return {
    label: profile.threadName(thread),
    detail: profile.about.processes[profile.about.threads[thread].process].command,
    height,
    threads: [thread],
    kind: "thread",
    paint(painter, spots, box) {
      paintStates(painter, box, activity, 1);
      for (const wait of waits) {
        const [left, right, name] = [scale.x(wait.start), scale.x(wait.start + wait.length), profile.functionName(wait.function)];
        const style = { colour: themeColour("muted"), size: 10.5, fit: right - left - 8 };
        const names = [...(profile.isCode(name) ? [`${waitName(wait)} in ${profile.label(name)}`] : []), waitName(wait), wait.kind];
        const text = names.map((each) => `${each}, ${duration(wait.length)}`).find((each) => fitted(each, style) === each);
        if (text) painter.text(text, left + 5, box.y + box.height / 2, style);
      }
      spots.push({ ...box, plain: true, tip: (x) => momentTip(context, thread, scale, x) });
    },
  };
}

export function processLane(profile: Profile, label: string, threads: number[], scale: TimeScale, activity: Activity): Lane {
  return {
    label,
    detail: profile.about.processes[profile.about.threads[threads[0]].process].command,
    height: 20,
    threads,
    kind: "process",
    paint(painter, spots, box) {
      paintStates(painter, box, activity, busiest(profile, activity));
      spots.push(activitySpot(box, scale, activity, label));
    },
  };
}

/** Marks are numbered within their process, so where there are several, that is chosen too. */
export function markFilters(profile: Profile, type: string, name: string, { number, thread }: Pick<Mark, "number" | "thread">): Partial<State> {
  const processes = profile.threadsBy("process");
  const threads = processes.size > 1 && { threads: listText(processes.get(profile.about.threads[thread].process) ?? []) };
  return { frame: "", task: "", slowest: "", [type]: `${name}:${number}`, ...threads };
}

function markSpot({ profile, go }: Context, mark: Mark, box: Box): Spot {
  const { type, name, number, length } = mark;
  if (type === "region") return { ...box, tip: () => tipOf(name, [["Seen for", duration(length)]], "An OpenMP region, as the samples show it") };
  return {
    ...box,
    tip: () => tipOf(`${name} ${number}`, [["Length", duration(length)]], `Click to show only this ${type} on every screen`),
    activate: () => go(markFilters(profile, type, name, mark)),
  };
}

function hueOf({ type, name }: Mark): string {
  return type === "frame" ? "violet" : type === "region" ? "green" : TASK_HUES[(name.length + name.charCodeAt(0)) % TASK_HUES.length] ?? "green";
}

export function marksLane(context: Context, label: string, marks: Mark[], scale: TimeScale): Lane {
  const shown = marks.filter(({ depth }) => depth < MOST_DEPTH);
  return {
    label,
    height: (shown.reduce((most, { depth }) => Math.max(most, depth), 0) + 1) * MARK_ROW - 1,
    threads: [],
    kind: "marks",
    chosen: marks.some(({ chosen }) => chosen),
    paint(painter, spots, lane) {
      for (const mark of [...shown].sort((a, b) => Number(a.chosen) - Number(b.chosen))) {
        const [left, right] = [scale.x(mark.start), scale.x(mark.start + mark.length)];
        const box = { x: left, y: lane.y + mark.depth * MARK_ROW, width: Math.max(right - left - 1, 1), height: MARK_ROW - 1 };
        const fill = fillOf(hueOf(mark), mark.type === "frame" ? mark.number % 2 : 0.5);
        if (mark.chosen) painter.box({ x: box.x - 2, y: box.y - 2, width: box.width + 4, height: box.height + 4 }, themeColour("text"), 3);
        painter.box(box, fill, 2);
        const text = mark.type === "frame" ? String(mark.number) : mark.name;
        if (box.width > 22) painter.text(text, left + 4, box.y + box.height / 2, { colour: inkOn(fill), size: 10.5, fit: box.width - 6 });
        spots.push(markSpot(context, mark, box));
      }
    },
  };
}

/** A value holds until the next report. */
export function counterLane({ name, values }: Counter, scale: TimeScale): Lane {
  let last: number | null = null;
  const held = values.map((value) => (last = value ?? last));
  const known = held.filter((value) => value !== null);
  const [least, most] = [Math.min(0, ...known), Math.max(...known)];
  return {
    label: name,
    height: 24,
    threads: [],
    kind: "marks",
    paint(painter, spots, box) {
      painter.columns(box, [[held.map((value) => (value === null ? 0 : (value - least) / (most - least || 1))), tint("sky", 0.7)]]);
      const valueAt = (x: number): string => String(held[Math.min(Math.floor(((x - box.x) / box.width) * held.length), held.length - 1)] ?? "none yet");
      spots.push({ ...box, plain: true, tip: (x) => tipOf(`${name} at ${duration(scale.time(x))}`, [["Value", valueAt(x)], ["Most in view", String(most)]]) });
    },
  };
}
