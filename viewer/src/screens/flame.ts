/** The flame graph, from the callers down or from where the time is spent up. */
import { flameChart, type FlameStyle } from "../charts/flame";
import { causeHue, fillOf, moduleHue, tint } from "../charts/palette";
import { Branch } from "../data/branch";
import { searchTest } from "../data/filters";
import { FunctionKind } from "../data/payload";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { card, legend, link, segments, textBox } from "../ui/controls";
import { span } from "../ui/dom";
import { percent } from "../ui/format";
import { tipOf } from "../ui/tooltip";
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
  const { total } = selection.sums(metric).weight.functions;
  const heaviest = new Map<string, number>();
  for (let id = 1; id < total.length; id++) {
    const known = total[id] > 0 && profile.moduleName(id) ? (heaviest.get(profile.moduleName(id)) ?? -1) : id;
    if (known < 0 || total[id] > total[known]) heaviest.set(profile.moduleName(id), id);
  }
  const modules = [...heaviest].sort((a, b) => total[b[1]] - total[a[1]]).slice(0, 8);
  return {
    colour: ({ id }) => fillOf(moduleHue(profile, id), shade(id)),
    legend: modules.map(([name, id]) => [name, fillOf(moduleHue(profile, id))]),
  };
}

/** Time in a library is explained at its caller, so going down a callee takes its caller's cause. */
function byCause({ profile }: Context, inherits: boolean): Colouring {
  const { findings } = profile.payload.explanation;
  const causes = new Map([...findings].reverse().map((finding) => [finding.function, finding.cause]));
  const plain = tint("faint", 0.7);
  const colourOf = (cause: string): string => fillOf(causeHue(cause), 1);
  return {
    colour: ({ id }, parentColour) => {
      const cause = profile.functionKind(id) === FunctionKind.Kernel ? "kernel" : causes.get(id);
      return cause ? colourOf(cause) : inherits && profile.moduleName(id).startsWith("libc.") ? parentColour : plain;
    },
    legend: [...[...new Set(findings.map(({ cause }) => cause))].map((cause): [string, string] => [cause, colourOf(cause)]), ["no finding", plain]],
  };
}

/** Which functions the search finds, and the share of the stacks that hold any of them. */
function search({ profile, selection, metric, state }: Context): { found: Uint8Array; share: number } {
  const { functions, calls } = profile.tables;
  const { weight } = selection.sums(metric);
  const matches = searchTest(state.search);
  const found = Uint8Array.from({ length: functions.rows }, (_, id) => Number(weight.functions.total[id] > 0 && matches(profile.functionName(id))));
  let sum = 0;
  for (let call = 1; call < calls.rows; ) {
    const isFound = found[calls.function[call]] === 1;
    if (isFound) sum += weight.calls.total[call];
    call = isFound ? profile.callEnds[call] : call + 1;
  }
  return { found, share: sum / weight.whole };
}

function flameCard(context: Context): HTMLElement {
  const { profile, selection, metric, state, go, adjust } = context;
  const isTopDown = state.mode !== "up";
  const colouring = state.colour === "cause" ? byCause(context, isTopDown) : byModule(context);
  const searched = state.search ? search(context) : null;
  const style: FlameStyle<Branch> = {
    label: ({ id }, isRoot) => (isRoot ? "all" : profile.functionName(id)),
    colour: searched ? ({ id }) => (searched.found[id] ? fillOf("red", 1) : tint("faint", 0.6)) : colouring.colour,
    tip: (node, isRoot) =>
      tipOf(
        style.label(node, isRoot) + (node.inlined && !isRoot ? " (inlined)" : ""),
        [
          [isTopDown ? "Total" : "Through this path", costText(context, node.total)],
          isTopDown && !isRoot && ["Self", costText(context, node.self)],
          profile.moduleName(node.id) !== "" && ["Module", profile.moduleName(node.id)],
        ],
        "Click to zoom. Shift+click for the source.",
      ),
    open: ({ id }) => {
      if (profile.isCode(id)) openSource(context, id);
    },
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
    searched && span("muted", `${percent(searched.share)} match`),
    textBox("Search", state.search, "input", (text) => adjust({ search: text })),
    segments("Direction", directions, state.mode, (mode) => go({ mode, zoom: "" })),
    segments("Colour", colours, state.colour, (colour) => go({ colour })),
    chart.saveButton(),
  ];
  return card(titled("Flame graph", wholeText(context)), tools, chart.element, !searched && legend(colouring.legend));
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
