/** The title, the metric switch and the filters, which every screen shares. */
import { activityStrip } from "../charts/activity";
import { listText, NO_FILTERS, parseTime } from "../data/filters";
import { link, menu, segments, textBox } from "../ui/controls";
import { type Child, div, element } from "../ui/dom";
import { counted, duration, instant } from "../ui/format";
import { icon } from "../ui/icons";
import { metricLabel, metricTip } from "./metrics";
import type { Context } from "./screen";
import type { State } from "./state";

const MOST_SEGMENTS = 5;

export function profileTitle({ profile }: Context): string {
  const { runs, files } = profile.payload;
  return runs.find(({ command }) => command)?.command ?? files.join(" ");
}

function subtitle({ profile }: Context): string {
  const { runs, files } = profile.payload;
  const { host, started } = runs.at(1) ?? runs[0];
  const date = started && new Date(started / 1e6).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const source = files.length > 2 ? counted(files.length, "file") : files.join(", ");
  return [source, host, date].filter(Boolean).join("  ·  ");
}

function metricSwitch({ profile, metric, go }: Context): HTMLElement {
  const choices = profile.payload.metrics.map((each) => ({ value: each.name, label: metricLabel(each), tip: metricTip(each) }));
  const isMenu = choices.length > MOST_SEGMENTS;
  const control = (isMenu ? menu : segments)("Metric", choices, metric.name, (name) => go({ metric: name }));
  if (isMenu) control.dataset.tip = metricTip(metric);
  return control;
}

/** Variants, runs, processes and threads, as far as there are several of each. */
function threadMenu({ profile, state, go }: Context): Child {
  const { runs, threads } = profile.payload;
  if (profile.threadIds.length < 2) return null;
  const labels = [...new Set(runs.map(({ label }) => label))].filter(Boolean);
  const kinds: [string, number[]][][] = [
    labels.map((label) => [label, profile.threadIds.filter((id) => runs[threads[id].run].label === label)]),
    [...profile.threadsBy("run")].map(([id, members]) => [profile.runName(id), members]),
    [...profile.threadsBy("process")].map(([id, members]) => [`Process ${profile.processName(id)}`, members]),
    profile.threadIds.map((id) => [profile.threadName(id), [id]]),
  ];
  const choices = new Map([["", "All threads"]]);
  for (const [label, members] of kinds.filter((kind) => kind.length > 1).flatMap((kind) => kind.slice(0, 200)))
    if (members.length > 0 && !choices.has(listText(members))) choices.set(listText(members), label);
  if (!choices.has(state.threads)) choices.set(state.threads, "Chosen threads");
  const listed = [...choices].map(([value, label]) => ({ value, label }));
  return menu("Threads", listed, state.threads, (chosen) => go({ threads: chosen }));
}

function patternBox({ profile, state, go }: Context, name: "focus" | "ignore", label: string, tip: string): Child {
  // One command could not say both this pattern and the one that the page was made with.
  if (name in profile.payload.options) return null;
  const box = textBox(label, state[name], "change", (text) => go({ [name]: text }));
  box.dataset.tip = `${tip} a function that matches this regular expression`;
  return box;
}

export function header(context: Context): Child {
  return [
    div("title", element("h1", {}, profileTitle(context)), element("p", {}, subtitle(context))),
    metricSwitch(context),
    threadMenu(context),
    patternBox(context, "focus", "Focus", "Keep only the stacks that hold"),
    patternBox(context, "ignore", "Ignore", "Leave out the stacks that hold"),
  ];
}

function chips({ profile, state, selection, go }: Context): Child {
  const chip = (name: string, text: string, clear: Partial<State>): HTMLElement =>
    element(
      "button",
      { class: "chip", tip: "Remove this filter", on: { click: () => go(clear) } },
      name,
      element("b", {}, text),
      icon("close"),
    );
  const time = parseTime(state.time);
  const range = time && `${time.map((end) => instant(end, (time[1] - time[0]) / 100)).join(" – ")} (${duration(time[1] - time[0])})`;
  const { threadIds, marks } = selection;
  const threads = threadIds.length === 1 ? profile.threadName(threadIds[0]) : `${threadIds.length} of ${profile.threadIds.length}`;
  const slowest = state.slowest && `, slowest ${Number(Number(state.slowest).toPrecision(2))}%`;
  const shown = [
    range && chip("Time", range, { time: "" }),
    state.threads && chip("Threads", threads, { threads: "" }),
    marks && chip(marks.type === "frame" ? "Frame" : "Task", state[marks.type] + slowest, { frame: "", task: "", slowest: "" }),
    state.focus && chip("Focus", state.focus, { focus: "" }),
    state.ignore && chip("Ignore", state.ignore, { ignore: "" }),
  ].filter(Boolean);
  return shown.length > 0 && div("chips", shown, shown.length > 1 && link("Clear all", () => go(NO_FILTERS)));
}

export function filterStrip(context: Context): Child {
  return [context.profile.payload.summary.hasTimes && activityStrip(context), chips(context)];
}
