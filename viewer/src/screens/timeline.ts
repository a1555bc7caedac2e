/** A lane for each process and thread, with CPU use above and wake-ups between. */
import { activitySpot, busiest, paintStates, stateColours } from "../charts/activity";
import { Chart, type Spot } from "../charts/chart";
import { type Lane, marksInView, marksLane, processLane, threadLane } from "../charts/lanes";
import type { Painter } from "../charts/painter";
import { themeColour, tint } from "../charts/palette";
import { dragToChoose, moveWindow, TimeScale } from "../charts/time_axis";
import { type Activity, activityOf, addActivity, emptyActivity } from "../data/activity";
import { listText } from "../data/filters";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { button, card, legend, note, segments } from "../ui/controls";
import { counted, duration, whole } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { noTimes, titled } from "./parts";

const LABELS = 176;
const AXIS = 20;
const GAP = 4;
const LANES_AT_FIRST = 64;
const MOST_LANES = 256;
const MOST_ARROWS = 150;

/** Those that were selected, and then those that ran most. */
function shownThreads({ profile, selection, state }: Context): number[] {
  const limit = state.lanes ? MOST_LANES : LANES_AT_FIRST;
  if (profile.threadIds.length <= limit) return profile.threadIds;
  const [from, to] = selection.window;
  const use = new Map(profile.threadIds.map((id) => [id, activityOf(profile, [id], from, to, 1).running[0] + 2 * Number(selection.keepsThread(id))]));
  return [...use].sort((a, b) => b[1] - a[1]).slice(0, limit).map(([id]) => id).sort((a, b) => a - b);
}

function cpuLane({ profile }: Context, scale: TimeScale, activity: Activity): Lane {
  const full = busiest(profile, activity);
  return {
    label: `CPU use, 0 to ${counted(full, "core")}`,
    height: 52,
    threads: [],
    kind: "process",
    paint(painter, spots, box) {
      paintStates(painter, box, { ...activity, alive: activity.running }, full);
      spots.push(activitySpot(box, scale, activity, "CPU use"));
    },
  };
}

function lanesOf(context: Context, shown: number[], scale: TimeScale): Lane[] {
  const { profile, selection } = context;
  const { frames, tasks, regions } = profile.tables;
  const { threads, texts, runs } = profile.payload;
  const bins = Math.max(1, Math.round(scale.width / (shown.length > 24 ? 2 : 1)));
  const activity = (ids: number[]): Activity => activityOf(profile, ids, scale.from, scale.to, bins);
  const [tasksOf, regionsOf] = [tasks, regions].map((table) => marksInView(table, scale, (row) => table.thread[row]));
  const framesOf = marksInView(frames, scale, (row) => threads[frames.thread[row]].process * texts.length + frames.name[row]);
  const height = shown.length <= 8 ? 30 : shown.length <= 24 ? 20 : 13;
  const processes = profile.threadsBy("process");
  const isShown = new Set(shown);
  const all = emptyActivity(bins);
  addActivity(all, activity(selection.threadIds.filter((id) => !isShown.has(id))));

  const lanes = [...profile.threadsBy("process", shown)].flatMap(([process, members]) => {
    const everyMember = processes.get(process) ?? [];
    const own = [...framesOf]
      .filter(([key]) => Math.floor(key / texts.length) === process)
      .map(([key, rows]) => marksLane(context, "frame", texts[key % texts.length], frames, rows, scale));
    for (const thread of members) {
      const [its, taskRows, regionRows] = [activity([thread]), tasksOf.get(thread), regionsOf.get(thread)];
      if (selection.keepsThread(thread)) addActivity(all, its);
      const lane = threadLane(context, thread, height, scale, its);
      own.push(runs.length > 2 && everyMember.length === 1 ? { ...lane, label: `${profile.runName(threads[thread].run)}: ${lane.label}` } : lane);
      if (taskRows) own.push(marksLane(context, "task", "tasks", tasks, taskRows, scale));
      if (regionRows) own.push(marksLane(context, "region", "regions", regions, regionRows, scale));
    }
    if (processes.size === 1 || everyMember.length === 1) return own;
    const run = runs.length > 2 ? `${profile.runName(threads[members[0]].run)}: ` : "";
    return [processLane(profile, run + profile.processName(process), everyMember, scale, activity(everyMember)), ...own];
  });
  return [cpuLane(context, scale, all), ...lanes];
}

function paintLabel({ selection, state, go }: Context, painter: Painter, spots: Spot[], lane: Lane, y: number): void {
  const box = { x: 0, y, width: LABELS - 6, height: lane.height };
  const isChosen = state.threads !== "" && lane.threads.length > 0 && lane.threads.every((id) => selection.keepsThread(id));
  const indent = { process: 4, thread: 12, marks: 24 }[lane.kind];
  const colour = themeColour(isChosen ? "accent" : lane.kind === "marks" || (state.threads && lane.kind === "thread") ? "muted" : "text");
  if (isChosen) painter.box(box, themeColour("accent-soft"), 4);
  painter.text(lane.label, indent, y + lane.height / 2, { colour, size: 11.5, bold: lane.kind === "process", fit: box.width - indent });
  if (lane.threads.length === 0) return;
  const others = state.threads ? selection.threadIds.filter((id) => !lane.threads.includes(id)) : [];
  spots.push({
    ...box,
    tip: () => tipOf(lane.label, [], "Click to show only this on every screen. Shift+click adds it."),
    activate: () => go({ threads: isChosen && others.length === 0 ? "" : listText(lane.threads) }),
    open: () => go({ threads: listText(isChosen ? others : [...others, ...lane.threads]) }),
  });
}

function wakeupsInView({ profile, selection }: Context): number[] {
  const { waker, woken, timeUs, rows } = profile.tables.wakeups;
  const [from, to] = selection.window;
  const found: number[] = [];
  for (let row = 0; row < rows; row++)
    if (timeUs[row] * 1000 >= from && timeUs[row] * 1000 < to && (selection.keepsThread(waker[row]) || selection.keepsThread(woken[row]))) found.push(row);
  return found;
}

function paintArrows({ profile }: Context, painter: Painter, scale: TimeScale, rows: number[], middles: Map<number, number>): void {
  const { waker, woken, timeUs } = profile.tables.wakeups;
  let [shafts, heads] = ["", ""];
  for (const row of rows) {
    const [from, to, x] = [middles.get(waker[row]), middles.get(woken[row]), Math.round(scale.x(timeUs[row] * 1000)) + 0.5];
    if (from === undefined || to === undefined || from === to) continue;
    const back = to > from ? -6 : 6;
    shafts += `M${x} ${from}V${to + back}`;
    heads += `M${x} ${to}l3 ${back}h-6zM${x - 2} ${from}a2 2 0 1 0 4 0a2 2 0 1 0 -4 0`;
  }
  painter.stroke(shafts, tint("text", 0.8));
  painter.fill(heads, tint("text", 0.8));
}

function timelineCard(context: Context): HTMLElement {
  const { profile, selection, state, go } = context;
  const [from, to] = selection.window;
  const scaleFor = (width: number): TimeScale => new TimeScale(from, to, LABELS, Math.max(width - LABELS, 1));
  const shown = shownThreads(context);
  const wakeups = state.mode === "plain" ? [] : wakeupsInView(context);
  const chart = new Chart("Timeline", (width) => {
    const scale = scaleFor(width);
    const lanes = lanesOf(context, shown, scale);
    const height = lanes.reduce((sum, lane) => sum + lane.height + GAP, AXIS + 6);
    return {
      height,
      paint(painter, spots) {
        const middles = new Map<number, number>();
        scale.paint(painter, 8, height);
        let y = AXIS;
        for (const lane of lanes) {
          const box = { x: LABELS, y, width: scale.width, height: lane.height };
          paintLabel(context, painter, spots, lane, y);
          lane.paint(painter, spots, box);
          if (lane.kind === "thread") middles.set(lane.threads[0], y + lane.height / 2);
          if (lane.kind === "thread" && !selection.keepsThread(lane.threads[0])) painter.box(box, `${themeColour("surface")}b0`);
          y += lane.height + GAP + (lane === lanes[0] ? 6 : 0);
        }
        if (wakeups.length <= MOST_ARROWS) paintArrows(context, painter, scale, wakeups, middles);
      },
    };
  });
  dragToChoose(context, chart, scaleFor);

  const { wakeupCount } = profile.payload;
  const kept = profile.tables.wakeups.rows;
  const arrows = [{ value: "", label: "Wake-ups", tip: "An arrow from the thread that ended a wait to the one that waited." }, { value: "plain", label: "None" }];
  const tools = [
    state.time && button("Zoom out", () => moveWindow(context, 4, 0)),
    kept > 0 && segments("Arrows", arrows, state.mode, (mode) => go({ mode })),
    chart.saveButton(),
  ];
  const colours = stateColours();
  return card(
    titled("Timeline", `${duration(to - from)}. Drag to zoom.`),
    tools,
    chart.element,
    legend([["running", colours.running], ["runnable, waiting for a core", colours.runnable], ["waiting", colours.waiting]]),
    shown.length < profile.threadIds.length &&
      note(`These are the ${shown.length} busiest of ${counted(profile.threadIds.length, "thread")}. `, !state.lanes && button("Show more", () => go({ lanes: "more" }))),
    wakeups.length > MOST_ARROWS && note(`Zoom in to see the ${whole(wakeups.length)} wake-ups in this range as arrows.`),
    kept < wakeupCount && note(`The page holds ${whole(kept)} of the ${whole(wakeupCount)} recorded wake-ups.`),
    kept === 0 && shown.length > 1 && note("No wake-ups were recorded. To see who woke whom, record with --locks."),
  );
}

export const timeline: Screen = {
  id: "timeline",
  title: "Timeline",
  icon: "timeline",
  hasData: ({ payload }) => payload.summary.hasTimes,
  render: (context) => ({
    body: context.profile.payload.summary.hasTimes ? timelineCard(context) : noTimes(),
    command: commandFor(context, ["report", "--view", "threads"], false),
  }),
};
