/** The flame graph, from the callers down or from where the time is spent up. */
import { flameChart, type FlameStyle } from "../charts/flame";
import { causeHue, fillOf, moduleHue, tint } from "../charts/palette";
import { Branch } from "../data/branch";
import { lacksStacks } from "../data/code";
import { searchTest } from "../data/filters";
import { FunctionKind } from "../data/payload";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { card, legend, link, note, segments, textBox } from "../ui/controls";
import { span } from "../ui/dom";
import { duration, percent } from "../ui/format";
import { type Fact, tipOf } from "../ui/tooltip";
import { costText, nothingSelected, openSource, titled, wholeText } from "./parts";

interface Colouring {
  colour: FlameStyle<Branch>["colour"];
  legend: [string, string][];
}

/** Neighbours of one hue differ a little, so that their edges show. */
function shade(id: number): number {
  return ((id * 7) % 5) / 4;
}

function byModule({ profile, selection, metric }: Context): Colouring {
  const { self } = selection.sums(metric).weight;
  const modules = new Map<string, { id: number; cost: number }>();
  for (let id = 1; id < self.length; id++) {
    const name = self[id] > 0 && profile.isCode(id) && profile.moduleName(id);
    if (name) modules.set(name, { id, cost: self[id] + (modules.get(name)?.cost ?? 0) });
  }
  return {
    colour: ({ id }) => fillOf(moduleHue(profile, id), shade(id)),
    legend: [...modules].sort((a, b) => b[1].cost - a[1].cost).slice(0, 8).map(([name, { id }]) => [name, fillOf(moduleHue(profile, id))]),
  };
}

/** Time in a library is explained at its caller, so going down, library code and inlined code take their caller's cause. */
function byCause({ profile, metric }: Context, inherits: boolean): Colouring {
  const own = profile.payload.explanation.findings.filter((finding) => finding.function);
  const findings = new Map([...own].reverse().map((finding) => [finding.function, finding]));
  const plain = tint("faint", 0.7);
  const colourOf = (cause: string): string => fillOf(causeHue(cause), 1);
  const colour: Colouring["colour"] = ({ id, inlined, total }, parentColour) => {
    const [kind, finding] = [profile.functionKind(id), findings.get(id)];
    // A finding says nothing of the other functions of the program that its own one calls.
    const coversLittle = finding && metric.unit === "nanoseconds" && finding.time < total / 2;
    if (finding) return coversLittle ? tint(causeHue(finding.cause), 0.2) : colourOf(finding.cause);
    if (kind === FunctionKind.Kernel) return colourOf("kernel");
    return inherits && (inlined || kind === FunctionKind.Runtime) ? parentColour : plain;
  };
  const causes = [...new Set([...own.map(({ cause }) => cause), "kernel"])];
  return { colour, legend: [...causes.map((cause): [string, string] => [cause, colourOf(cause)]), ["no finding", plain]] };
}

/** Of the stacks that hold any function that the search finds. */
function searchedShare({ profile, selection, metric }: Context, finds: (name: string) => boolean): number {
  const { calls, whole } = selection.sums(metric).weight;
  return profile.callsMatching(finds).reduce((sum, call) => sum + calls.total(call), 0) / whole;
}

function flameCard(context: Context): HTMLElement {
  const { profile, selection, metric, state, go, adjust } = context;
  const isTopDown = state.mode !== "up";
  const colouring = state.colour === "cause" ? byCause(context, isTopDown) : byModule(context);
  const finds = state.search ? searchTest(state.search) : null;
  const style: FlameStyle<Branch> = {
    mostRows: 150,
    label: ({ id }, isRoot) => (isRoot ? "all" : profile.functionLabel(id)),
    colour: finds ? ({ id }) => (id > 0 && finds(profile.functionName(id)) ? fillOf("red", 1) : tint("faint", 0.6)) : colouring.colour,
    tip: (node, isRoot) =>
      tipOf(
        isRoot ? "all" : profile.functionName(node.id) + (node.inlined ? " (inlined)" : ""),
        [
          [isTopDown ? "Total" : "Through this path", costText(context, node.total)],
          isTopDown && !isRoot && ["Self", costText(context, node.self)],
          profile.moduleName(node.id) !== "" && ["Module", profile.moduleName(node.id)],
          ...profile.payload.explanation.findings
            .filter((finding) => !isRoot && finding.function === node.id)
            .map(({ cause, time }): Fact => ["Finding", `${cause}, ${duration(time)}`]),
        ],
        "Click to zoom. Shift+click for the source.",
      ),
    open: ({ id }) => openSource(context, id),
  };
  const root = Branch.root(profile, selection.sums(metric).weight, isTopDown ? "callees" : "callers");
  const chart = flameChart("Flame graph", root, style, state.zoom, (zoom) => go({ zoom }));
  const directions = [
    { value: "", label: "Top-down", tip: "From each thread's first function to what it calls." },
    { value: "up", label: "Bottom-up", tip: "From where the time is spent to who called it." },
  ];
  const colours = [
    { value: "", label: "Module", tip: "Colour by program or library." },
    { value: "cause", label: "Cause", tip: "Colour by the findings on the overview." },
  ];
  const tools = [
    state.zoom && link(span("muted", "Undo zoom"), () => go({ zoom: "" })),
    finds && span("muted", `${percent(searchedShare(context, finds))} match`),
    textBox("Search", state.search, "input", (text) => adjust({ search: text })),
    segments("Direction", directions, state.mode, (mode) => go({ mode, zoom: "" })),
    segments("Colour", colours, state.colour, (colour) => go({ colour })),
    chart.saveButton(),
  ];
  const flat = lacksStacks(profile, metric) && note("This metric was counted without stacks. The call graph shows who called whom.");
  return card(titled("Flame graph", wholeText(context)), tools, legend(finds ? [["match", fillOf("red", 1)]] : colouring.legend, "above"), chart.element, flat);
}

export const flame: Screen = {
  id: "flame",
  title: "Flame graph",
  icon: "flame",
  render: (context) => ({
    body: nothingSelected(context) ?? flameCard(context),
    command: commandFor(context, ["report", "--view", context.state.mode === "up" ? "callers" : "tree"]),
  }),
};
