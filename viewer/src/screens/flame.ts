/** The flame graph: from the roots down, from where the time is spent up, or around one function. */

import type { Chart } from "../charts/chart";
import { flameChart, type FlameNode, type FlameStyle } from "../charts/flame";
import { causeHue, fillOf, moduleHue, tint } from "../charts/palette";
import type { Plots } from "../engine/plots";
import { metricPhrase } from "../shell/metrics";
import type { Context, Screen } from "../shell/screen";
import { card, link, missing, note, segments, textBox } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { amount, duration, percent, ratio } from "../ui/format";
import { type Fact, tipOf } from "../ui/tooltip";
import type { Finding } from "./findings";
import { chosenFunction, costText, functionMenu, functionsOf, nothingSelected, openSource, titled } from "./parts";

const MODULES_IN_LEGEND = 8;

interface Frame extends FlameNode<Frame> {
  name: string;
  inlined: boolean;
  self: number;
  isFound: boolean;
}

interface Colouring {
  colour: FlameStyle<Frame>["colour"];
  legend: [string, string][];
}

/** The root comes first. */
function framesOf({ profile }: Context, { nodes }: Plots["flame"]): Frame[] {
  const frames = nodes.map(([, id, total, self, count, smallerTotal, isFound]): Frame => {
    const name = id ? profile.functionName(id >> 1) : "all";
    return { id, name, inlined: id % 2 === 1, total, self, isFound, children: [], smaller: { count, total: smallerTotal } };
  });
  for (const [at, [parent]] of nodes.entries()) if (at > 0) frames[parent].children.push(frames[at]);
  return frames;
}

function byModule({ profile }: Context, frames: Frame[]): Colouring {
  const widest = [...frames].sort((a, b) => b.total - a.total).filter(({ id }) => profile.family(id >> 1));
  const modules = [...new Map(widest.map(({ id }) => [profile.family(id >> 1), fillOf(moduleHue(profile, id >> 1))]))];
  const more: [string, string][] = modules.length > MODULES_IN_LEGEND ? [[`and ${modules.length - MODULES_IN_LEGEND} more`, "transparent"]] : [];
  // Neighbours of one hue differ a little, so that their edges show.
  return { colour: ({ id }) => fillOf(moduleHue(profile, id >> 1), ((id * 7) % 5) / 4), legend: [...modules.slice(0, MODULES_IN_LEGEND), ...more] };
}

/** Time in a library is explained at its caller, so going down, library code and inlined code take their caller's cause. */
function byCause({ profile, metric }: Context, findings: Finding[], inherits: boolean): Colouring {
  const ofName = new Map([...findings].reverse().map((finding) => [finding.name, finding]));
  const plain = tint("faint", 0.7);
  const colourOf = (cause: string): string => fillOf(causeHue(cause), 1);
  const colour: Colouring["colour"] = ({ name, inlined, total }, parentColour) => {
    const [kind, finding] = [profile.functionKind(name), ofName.get(name)];
    // A finding says nothing of the other functions of the program that its own one calls.
    const coversLittle = finding && metric.unit === "nanoseconds" && finding.time_us < total / 2;
    if (finding) return coversLittle ? tint(causeHue(finding.cause), 0.2) : colourOf(finding.cause);
    if (kind === "kernel") return colourOf("kernel");
    return inherits && (inlined || kind === "runtime") ? parentColour : plain;
  };
  const causes = [...new Set([...findings.map(({ cause }) => cause), "kernel"])];
  return { colour, legend: [...causes.map((cause): [string, string] => [cause, colourOf(cause)]), ["no finding", plain]] };
}

function bySearch(): Colouring {
  return { colour: ({ isFound }) => (isFound ? fillOf("red", 1) : tint("faint", 0.6)), legend: [["match", fillOf("red", 1)]] };
}

interface Half {
  chart: Chart;
  plot: Plots["flame"];
  legend: Colouring["legend"];
}

/** One tree. Around a function, its callers rise above it, and each half has its own zoom. */
async function half(context: Context, upward: boolean, from?: string): Promise<Half> {
  const { profile, state, go } = context;
  const rises = upward && from !== undefined;
  const zoom = rises ? "zoomUp" : "zoom";
  const options = { ...context.metricOption, "keep-recursion": true, from, search: state.search };
  context.commands.push(context.command(["report", "--view", upward ? "callers" : "tree"], options));
  const plot = await context.plot("flame", { ...options, upward, path: state[zoom] });
  const findings = state.colour === "cause" ? (await context.ask<Finding>(context.command(["explain"]))).rows : [];
  const frames = framesOf(context, plot);
  const { colour, legend } = state.search ? bySearch() : state.colour === "cause" ? byCause(context, findings, !upward) : byModule(context, frames);
  const style: FlameStyle<Frame> = {
    mostRows: rises ? 16 : 150,
    rises,
    hidesRoot: from !== undefined,
    label: ({ name }) => profile.label(name),
    colour,
    tip: ({ id, name, inlined, total, self }) =>
      tipOf(
        name + (inlined ? " (inlined)" : ""),
        [
          [upward ? "Through this path" : "Total", costText(context, total, plot.whole)],
          !upward && id > 0 && ["Self", costText(context, self, plot.whole)],
          profile.moduleName(id >> 1) !== "" && ["Module", profile.moduleName(id >> 1)],
          ...findings.filter((finding) => finding.name === name).map(({ cause, time_us }): Fact => ["Finding", `${cause}, ${duration(time_us)}`]),
        ],
        "Click to zoom. Shift+click for the source. Alt+click to start from it.",
      ),
    open: ({ name }) => openSource(context, name),
    startFrom: ({ id, name }) => go(id ? { mode: "around", function: name, zoom: "", zoomUp: "" } : {}),
  };
  const name = from === undefined ? "Flame graph" : upward ? "Callers" : "Callees";
  return { chart: flameChart(name, frames[0], style, state[zoom], (path) => go({ [zoom]: path })), plot, legend };
}

async function render(context: Context): Promise<Child> {
  const { profile, metric, state, go, adjust } = context;
  const rows = state.mode === "around" ? (await functionsOf(context)).rows : [];
  const from = state.mode === "around" ? chosenFunction(context, rows) : undefined;
  const above = from === undefined ? null : await half(context, true, from);
  const { chart, plot, legend } = await half(context, state.mode === "up", from);
  if (plot.whole === 0) return nothingSelected(context);
  const directions = [
    { value: "", label: "Top-down", tip: "From each thread's first function to what it calls." },
    { value: "up", label: "Bottom-up", tip: "From where the time is spent to who called it." },
    { value: "around", label: "From a function", tip: "All calls of one function together, with its callers above and its callees below." },
  ];
  const colours = [
    { value: "", label: "Module", tip: "Colour by program or library." },
    { value: "cause", label: "Cause", tip: "Colour by the findings on the overview." },
  ];
  const tools = [
    (state.zoom || state.zoomUp) && link(span("muted", "Undo zoom"), () => go({ zoom: "", zoomUp: "" })),
    state.search && span("muted", `${percent(ratio(plot.found, plot.whole))} match`),
    textBox("Search", state.search, "input", (search) => adjust({ search })),
    from !== undefined && functionMenu(context, rows, from),
    segments("Direction", directions, state.mode, (mode) => go({ mode, zoom: "", zoomUp: "" })),
    segments("Colour", colours, state.colour, (colour) => go({ colour })),
    !above && chart.saveButton(),
  ];
  const total = plot.nodes[0][2];
  const title = titled("Flame graph", `${metricPhrase(metric)}: ${from === undefined ? amount(total, metric.unit) : costText(context, total, plot.whole)}`);
  if (total === 0) return card(title, tools, missing(`No ${metricPhrase(metric)} in ${profile.label(from ?? "")}`, "It is on no stack that the filters keep."));
  const heading = (text: string, of: Chart): HTMLElement => div("half", element("h3", {}, text), of.saveButton());
  const key = [...new Map([...legend, ...(above?.legend ?? [])])];
  above?.chart.legend(key);
  const isFlat = metric.quality !== "sampled" && plot.nodes.every(([parent]) => parent === 0);
  return card(
    title,
    tools,
    chart.legend(key, "above"),
    above && [heading("Callers", above.chart), above.chart.element, heading("Callees", chart)],
    chart.element,
    profile.hasScript && !profile.manifest.options.interpreter && note("The interpreter's own functions are folded into the script's. A page made with dwell view --interpreter has them."),
    isFlat && note("This metric was counted without stacks. The call graph shows who called whom."),
  );
}

export const flame: Screen = { id: "flame", title: "Flame graph", icon: "flame", key: "3", render };
