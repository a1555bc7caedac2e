/** One function's source and assembly. */
import { commandFor } from "../shell/command";
import type { Context, Page, Screen } from "../shell/screen";
import { card, legend, menu, missing, segments } from "../ui/controls";
import { tint } from "../charts/palette";
import { percent, ratio } from "../ui/format";
import { Panes } from "./panes";
import { chosenFunction, costText, titled, warning } from "./parts";

function functionMenu({ profile, selection, metric, go }: Context, current: number): HTMLElement {
  const { self, total, whole } = selection.sums(metric).weight;
  const ids = [...new Set([current, ...profile.payload.listings.map((listing) => listing.function)])];
  const choices = ids
    .sort((a, b) => self[b] - self[a] || total[b] - total[a])
    .map((id) => ({ value: String(id), label: `${percent(ratio(self[id], whole))}  ${profile.functionLabel(id)}` }));
  return menu("Function", choices, String(current), (id) => go({ function: id, line: "" }));
}

function render(context: Context): Page {
  const { profile, selection, metric, state, go } = context;
  const { listings } = profile.payload;
  const id = chosenFunction(context, (each) => listings.some((listing) => listing.function === each));
  const name = id ? profile.functionName(id) : "FUNCTION";
  const command = commandFor(context, ["annotate"], true, [name]);
  const listing = listings.find((each) => each.function === id);
  if (listings.length === 0) {
    const remedy = "This profile holds no machine code or source lines. Build with -g, and record without --no-source.";
    return { body: missing("No code to show", remedy, "dwell record -- CMD"), command };
  }
  if (!listing) {
    const remedy = "The page holds the code of the hottest functions only. The command below reads any other from its file.";
    return { body: card(profile.functionLabel(id), functionMenu(context, id), missing("Its code is not in this page", remedy)), command };
  }

  const panes = new Panes(context, listing);
  const { self, total } = selection.sums(metric).weight;
  const modes = [{ value: "source", label: "Source" }, { value: "", label: "Both" }, { value: "assembly", label: "Assembly" }];
  const key = legend([["mostly in the line itself", tint("red", 0.5)], ["mostly in what it calls", tint("blue", 0.5)]]);
  if (metric.quality === "sampled") key.append("A sample lands just after the instruction that stalled.");
  const body = card(
    titled(profile.functionLabel(id), `self ${costText(context, self[id])}, total ${costText(context, total[id])}`),
    [functionMenu(context, id), segments("Show", modes, state.mode, (mode) => go({ mode })), panes.saveButton()],
    panes.element,
    key,
    listing.warnings.map(warning),
  );
  body.classList.add("fill");
  return { body, command, shown: () => panes.show() };
}

export const source: Screen = {
  id: "source",
  title: "Source",
  icon: "source",
  hasData: ({ payload }) => payload.listings.length > 0,
  render,
};
