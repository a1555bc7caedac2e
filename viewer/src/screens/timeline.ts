/** A lane for each process and thread, with CPU use above, and the critical path or wake-ups between. */

import { activitySpot, busiest, paintStates, stateColours } from "../charts/activity";
import { Chart, type Spot } from "../charts/chart";
import { counterLane, type Lane, marksLane, MOST_DEPTH, processLane, threadLane } from "../charts/lanes";
import { type Memory, memoryLane, memoryLegend, memoryOverTime } from "../charts/memory";
import type { Box, Painter } from "../charts/painter";
import { themeColour, tint } from "../charts/palette";
import { dragToChoose, moveWindow, TimeScale } from "../charts/time_axis";
import { listText } from "../data/filters";
import { Refusal } from "../engine/client";
import type { Activity, Plots } from "../engine/plots";
import { type Result, sectionOf, unpackResult } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { button, card, menu, note, segments } from "../ui/controls";
import { type Child, onShow } from "../ui/dom";
import { counted, duration, whole } from "../ui/format";
import { later } from "../ui/pending";
import { tipOf } from "../ui/tooltip";
import { filtersLeaveNo, notesOf, noTimes, titled } from "./parts";
import { resultTable } from "./result_table";

const LABELS = 200;
const AXIS = 20;
const GAP = 4;
const LANES_AT_FIRST = 64;
/** A canvas cannot be much taller. */
const MOST_LANES = 640;
const BINS = "1000";
const PATH_WIDTH = 3;

/** A row of `dwell report --view critical`. */
interface Stretch {
  start_us: number;
  end_us: number;
  run: number;
  tid: number;
  name: string | null;
  edge: string | null;
  evidence: string | null;
}

type Lanes = Plots["lanes"];

function groupedBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The selected runs that ran at one time: the ranks of a job, or one other run. */
function jobsOf({ profile, threadIds }: Context): number[][] {
  const repeats = new Map<number, number>();
  const jobOf = (id: number): string => {
    const { rank } = profile.about.runs[id];
    if (rank === null) return `run ${id}`;
    repeats.set(rank, (repeats.get(rank) ?? 0) + 1);
    return `job ${repeats.get(rank) ?? 0}`;
  };
  const runs = [...profile.threadsBy("run", threadIds).keys()].map((id) => ({ id, job: jobOf(id) }));
  return [...groupedBy(runs, ({ job }) => job).values()].map((job) => job.map(({ id }) => id));
}

function cpuLane({ profile }: Context, scale: TimeScale, activity: Activity): Lane {
  const most = busiest(profile, activity);
  return {
    label: `CPU use, 0 to ${counted(most, "core")}`,
    height: 52,
    threads: [],
    kind: "process",
    paint(painter, spots, box) {
      paintStates(painter, box, activity, most, false);
      spots.push(activitySpot(box, scale, activity, "CPU use"));
    },
  };
}

function lanesOf(context: Context, plot: Lanes, memory: Memory | null, scale: TimeScale): Lane[] {
  const { profile } = context;
  const { threads, runs } = profile.about;
  const [ofThread, ofProcess, everyThread] = [new Map(plot.threads), new Map(plot.processes), profile.threadsBy("process")];
  const waits = groupedBy(plot.waits, ({ thread }) => thread);
  const marks = groupedBy(plot.marks, ({ type, thread }) => `${type} ${type === "frame" ? threads[thread].process : thread}`);
  const height = ofThread.size <= 8 ? 30 : ofThread.size <= 24 ? 20 : 14;
  const lanes = [...profile.threadsBy("process", [...ofThread.keys()])].flatMap(([process, members]) => {
    const everyMember = everyThread.get(process) ?? [];
    const run = threads[members[0]].run;
    const rank = runs[run].rank === null ? "" : `${profile.runName(run)}: `;
    const own = [
      ...[...groupedBy(marks.get(`frame ${process}`) ?? [], ({ name }) => name)].map(([name, frames]) => marksLane(context, name, frames, scale)),
      ...plot.counters.filter((counter) => counter.process === process).map((counter) => counterLane(counter, scale)),
    ];
    for (const thread of members) {
      const activity = ofThread.get(thread);
      const lane = activity && threadLane(context, thread, height, scale, activity, waits.get(thread) ?? []);
      if (lane) own.push(everyMember.length === 1 ? { ...lane, label: rank + lane.label } : lane);
      for (const type of ["task", "region"]) {
        const found = marks.get(`${type} ${thread}`);
        if (found) own.push(marksLane(context, `${type}s`, found, scale));
      }
    }
    const sum = everyThread.size > 1 && everyMember.length > 1 && ofProcess.get(process);
    return sum ? [processLane(profile, rank + profile.processName(process), everyMember, scale, sum), ...own] : own;
  });
  return [...plot.all.map(([, activity]) => cpuLane(context, scale, activity)), ...(memory ? [memoryLane(context, memory, scale)] : []), ...lanes];
}

function paintLabel({ threadIds, state, go }: Context, painter: Painter, spots: Spot[], lane: Lane, y: number, isChosen: boolean): void {
  const box = { x: 0, y, width: LABELS - 6, height: lane.height };
  const indent = { process: 4, thread: 12, marks: 24 }[lane.kind];
  const colour = themeColour(isChosen ? "accent" : lane.kind === "marks" || (state.threads && lane.kind === "thread") ? "muted" : "text");
  if (isChosen) painter.box(box, themeColour("accent-soft"), 4);
  painter.text(lane.label, indent, y + lane.height / 2, { colour, size: 11.5, bold: lane.kind === "process", fit: box.width - indent });
  if (lane.threads.length === 0) return;
  const others = (): number[] => (state.threads ? threadIds.filter((id) => !lane.threads.includes(id)) : []);
  spots.push({
    ...box,
    tip: () => tipOf(lane.label, [lane.detail ? ["Command", lane.detail] : false], "Click to show only this on every screen. Shift+click adds it."),
    activate: () => go({ threads: isChosen && others().length === 0 ? "" : listText(lane.threads) }),
    open: () => go({ threads: listText(isChosen ? others() : [...others(), ...lane.threads]) }),
  });
}

function paintArrows(painter: Painter, arrows: { x: number; from?: number; to?: number }[], colour: string): void {
  let [shafts, heads] = ["", ""];
  for (const { x: place, from, to } of arrows) {
    if (from === undefined || to === undefined || from === to) continue;
    const [x, back] = [Math.round(place) + 0.5, to > from ? -6 : 6];
    shafts += `M${x} ${from}V${to + back}`;
    heads += `M${x} ${to}l3 ${back}h-6zM${x - 2} ${from}a2 2 0 1 0 4 0a2 2 0 1 0 -4 0`;
  }
  painter.stroke(shafts, colour);
  painter.fill(heads, colour);
}

/** A line along the foot of each lane that is on the path, and an arrow where it passes to another. */
function paintPath({ profile }: Context, painter: Painter, spots: Spot[], scale: TimeScale, path: Stretch[], boxes: Map<number, Box>): void {
  const colour = themeColour("text");
  const footOf = (stretch?: Stretch): number | undefined => {
    const box = stretch && boxes.get(profile.threadId(stretch.run, stretch.tid));
    return box && box.y + box.height + PATH_WIDTH / 2 - 1;
  };
  const arrows = new Map<number, { x: number; from?: number; to?: number }>();
  for (const [at, stretch] of path.entries()) {
    const [y, left, right] = [footOf(stretch), scale.x(stretch.start_us), scale.x(stretch.end_us)];
    if (y === undefined || stretch.end_us < scale.from || stretch.start_us > scale.to) continue;
    const box = { x: left, y: y - PATH_WIDTH / 2, width: Math.max(right - left, 1), height: PATH_WIDTH };
    const { name, edge, evidence } = stretch;
    const length = duration(stretch.end_us - stretch.start_us);
    painter.box(box, colour);
    spots.push({ ...box, y: box.y - 2, height: box.height + 4, tip: () => tipOf("On the critical path", [["For", length], name ? ["Mostly in", profile.label(name)] : false, edge ? ["Hands on by", `${edge} (${evidence ?? ""})`] : false]) });
    const next = path.at(at + 1);
    const follows = next && Math.abs(scale.x(next.start_us) - right) < 20;
    if (edge && follows && stretch.end_us <= scale.to) arrows.set(Math.round(right / 3), { x: right, from: y, to: footOf(next) });
  }
  paintArrows(painter, [...arrows.values()], colour);
}

function timelineChart(context: Context, plot: Lanes, memory: Memory | null, path: { stretches: Stretch[] }): Chart {
  const { state } = context;
  const kept = new Set(context.threadIds);
  const scaleFor = (width: number): TimeScale => new TimeScale(...plot.window, LABELS, Math.max(width - LABELS, 1));
  let chosenY: number | undefined;
  const chart = new Chart("Timeline", (width) => {
    const scale = scaleFor(width);
    const lanes = lanesOf(context, plot, memory, scale);
    const height = lanes.reduce((sum, lane) => sum + lane.height + GAP, AXIS + 6);
    return {
      height,
      paint(painter, spots) {
        const boxes = new Map<number, Box>();
        scale.paint(painter, 8, height);
        let y = AXIS;
        for (const lane of lanes) {
          const box = { x: LABELS, y, width: scale.width, height: lane.height };
          const isChosen = state.threads !== "" && lane.threads.length > 0 && lane.threads.every((id) => kept.has(id));
          if (isChosen || lane.chosen) chosenY ??= y;
          paintLabel(context, painter, spots, lane, y, isChosen);
          lane.paint(painter, spots, box);
          if (lane.kind === "thread") boxes.set(lane.threads[0], box);
          if (lane.kind === "thread" && !kept.has(lane.threads[0])) painter.box(box, `${themeColour("surface")}b0`);
          y += lane.height + GAP + (lane === lanes[memory ? 1 : 0] ? 6 : 0);
        }
        const middle = (thread: number): number | undefined => [boxes.get(thread)].map((box) => box && box.y + box.height / 2)[0];
        const showsWakeups = state.mode === "wakeups" && plot.wakeupCount === plot.wakeups.length;
        if (showsWakeups) paintArrows(painter, plot.wakeups.map(({ time, from, to }) => ({ x: scale.x(time), from: middle(from), to: middle(to) })), tint("text", 0.8));
        paintPath(context, painter, spots, scale, path.stretches, boxes);
      },
    };
  });
  dragToChoose(context, chart, scaleFor);
  onShow(chart.element, () => {
    if (chosenY !== undefined) chart.scrollTo(chosenY);
  });
  return chart;
}

function limitsOf({ profile, state, go }: Context, plot: Lanes): Child {
  const more = !state.lanes && button("Show more", () => go({ lanes: "more" }));
  const none = profile.about.has.locks ? "No thread woke another in this range." : "No wake-ups were recorded. To see who woke whom, record with --locks.";
  return [
    plot.threads.length < plot.living && note(`These are the ${plot.threads.length} busiest of the ${counted(plot.living, "thread")} that live in this range. `, more || "Zoom in to see others."),
    plot.marks.some(({ depth }) => depth >= MOST_DEPTH) && note(`Tasks that are nested more than ${MOST_DEPTH} deep are not drawn.`),
    state.mode === "wakeups" && plot.wakeupCount > plot.wakeups.length && note(`Zoom in to see the ${whole(plot.wakeupCount)} wake-ups in this range as arrows.`),
    state.mode === "wakeups" && plot.wakeupCount === 0 && note(none),
  ];
}

function tableCard(context: Context, title: string, detail: string | null, result: Result | undefined): Child {
  const table = result && resultTable(context, title, result, { firstTitle: "Thread" });
  return table && result.rows.length > 0 && card(titled(title, detail), table.saveButton(), table.element, notesOf(result));
}

async function render(context: Context): Promise<Child> {
  const { profile, state, go } = context;
  if (!profile.hasTimes) return noTimes();
  const jobs = jobsOf(context);
  const job = jobs.find((runs) => listText(runs) === state.by) ?? jobs.at(0);
  const options = jobs.length > 1 && job ? { run: listText(job) } : {};
  const plot = await context.plot("lanes", { ...options, bins: BINS, lanes: String(state.lanes ? MOST_LANES : LANES_AT_FIRST) });
  const threads = async (): Promise<Child> => tableCard(context, "Threads", null, await context.run(context.command(["report", "--view", "threads"], options)));
  if (plot.living === 0) return filtersLeaveNo(context, "threads");
  const path = { stretches: [] as Stretch[] };
  const held = await memoryOverTime(context, "plain", options);
  const memory = held.most > 0 ? held : null;
  const chart = timelineChart(context, plot, memory, path);
  const pathCard = async (): Promise<Child> => {
    try {
      const command = context.command(["report", "--view", "critical"], options);
      const result = await (!profile.about.has.wholeRun && (context.filtered || jobs.length > 1) ? context.ask<Stretch>(command) : context.run<Stretch>(command));
      path.stretches = result.rows;
      chart.redraw();
      const onPath = sectionOf(result, "threads");
      return tableCard(context, "Threads on the critical path", result.title?.replace(/^.*?: /, "") ?? null, onPath && { ...onPath, notes: [...result.notes, ...result.warnings] });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // A page that holds a selection has the path of that, but cannot add it up under further filters.
      const ready = profile.manifest.answers["report --view critical"];
      if (!ready) return note(`There is no critical path: ${error.message}.`);
      path.stretches = (unpackResult(ready) as unknown as Result<Stretch>).rows;
      chart.redraw();
      return null;
    }
  };
  const overlays = [
    { value: "", label: "Critical path", tip: "The chain of threads that set the elapsed time." },
    { value: "wakeups", label: "Wake-ups", tip: "An arrow from the thread that ended a wait to the one that waited." },
    { value: "plain", label: "None" },
  ];
  const jobChoices = jobs.map((runs) => ({ value: listText(runs), label: runs.length > 1 ? `runs ${listText(runs)}` : profile.runName(runs[0]) }));
  const tools = [
    state.time && button("Zoom out", () => moveWindow(context, plot.window, 4, 0)),
    jobs.length > 1 && menu("Run", jobChoices, options.run ?? "", (by) => go({ by })),
    segments("Arrows", overlays, state.mode, (mode) => go({ mode })),
    chart.saveButton(),
  ];
  const colours = stateColours();
  const key: [string, string][] = [["running", colours.running], ["runnable, waiting for a core", colours.runnable], ["waiting", colours.waiting]];
  if (!state.mode) key.push(["critical path", themeColour("text")]);
  if (memory) key.push(...memoryLegend(context, memory));
  const detail = `${duration(plot.window[1] - plot.window[0])}${jobs.length > 1 ? `, one of ${jobs.length} runs` : ""}. Drag to zoom.`;
  return [card(titled("Timeline", detail), tools, chart.element, chart.legend(key), limitsOf(context, plot)), !state.mode && later(pathCard()), later(threads())];
}

export const timeline: Screen = { id: "timeline", title: "Timeline", icon: "timeline", key: "6", hasData: ({ hasTimes }) => hasTimes, render };
