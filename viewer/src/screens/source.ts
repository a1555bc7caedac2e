/** One function's source and assembly. */

import { tint } from "../charts/palette";
import type { Plots } from "../engine/plots";
import { isOfHeap, metricPhrase } from "../shell/metrics";
import type { Context, Screen } from "../shell/screen";
import { card, legend, missing, note, segments } from "../ui/controls";
import type { Child } from "../ui/dom";
import { Panes } from "./panes";
import { chosenFunction, costText, functionMenu, functionsOf, nothingSelected, titled, warning } from "./parts";

/** Why lines have no text, where the listing's own warnings do not say. */
function missingText({ profile }: Context, { lines, warnings }: Plots["listing"]): Child {
  if (profile.manifest.only.length > 0 && !profile.manifest.noSource) return note("Lines that name a function outside the page's selection are left out. The command below reads them from the file.");
  if (!lines.some(({ text, depth }) => text === null && depth === 0)) return null;
  if (profile.manifest.noSource) return note("The text of the source was left out, by --no-source.");
  return warnings.length === 0 && note("The page holds the source of the hottest functions only. The command below reads any other from its file.");
}

async function render(context: Context): Promise<Child> {
  const { profile, metric, state, go } = context;
  const { rows } = await functionsOf(context);
  const name = chosenFunction(context, rows);
  if (name === undefined) return nothingSelected(context);
  const maps = profile.manifest.sourceMaps.flatMap((map) => ["--source-map", map]);
  const isScript = profile.isScript(name);
  const mode = isScript ? "source" : state.mode;
  const parts = { source: mode !== "assembly", asm: mode !== "source" };
  context.commands.push(context.command(["annotate", ...maps], { ...context.metricOption, ...parts }, [name]));
  const listing = await context.plot("listing", { ...context.metricOption, name });
  const title = titled(profile.label(name), listing.self > 0 ? `${costText(context, listing.self, listing.whole)} in its own ${isScript ? "lines" : "and inlined code"}` : `no ${metricPhrase(metric)} of its own`);
  const warnings = listing.warnings.map(warning);
  if (listing.lines.length + listing.instructions.length === 0) {
    const reason = warnings.length > 0 ? missing("No code to show", "Its file could not be read.") : missing("No code to show", "This profile holds no machine code or source lines for it. A recording of dwell's own, of a program built with -g, has both.", "dwell record -- CMD");
    return card(title, functionMenu(context, rows, name), reason, warnings);
  }
  const panes = new Panes(context, listing, mode);
  const modes = [{ value: "source", label: "Source" }, { value: "", label: "Both" }, { value: "assembly", label: "Assembly" }];
  const key = legend([["mostly in the line itself", tint("red", 0.5)], ["mostly in what it calls", tint("blue", 0.5)]]);
  key.append(`Self is a share of the function's own cost.${metric.quality === "sampled" && !isOfHeap(metric) && !isScript ? " A sample lands just after the instruction that stalled." : ""}`);
  const tools = [functionMenu(context, rows, name), !isScript && segments("Show", modes, mode, (chosen) => go({ mode: chosen })), panes.saveButton()];
  const body = card(title, tools, panes.element, key, missingText(context, listing), warnings);
  body.classList.add("fill");
  return body;
}

export const source: Screen = { id: "source", title: "Source", icon: "source", key: "4", render };
