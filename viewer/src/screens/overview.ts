/** The verdict, what stands behind it, and how far the recording can be trusted. */
import { dividedBar } from "../charts/bars";
import { causeHue, fillOf } from "../charts/palette";
import { interval } from "../data/statistics";
import { rankedFunctions } from "../data/sums";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { card, legend, link, note, tile } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { counted, duration, percent, ratio, whole } from "../ui/format";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { findingsCard } from "./findings";
import { amountColumn, functionLink, shareCell, titled, warning, wholeText } from "./parts";

const TOP_FUNCTIONS = 8;

function verdictCard({ profile, selection }: Context): Child {
  const { verdict, elapsed, parts } = profile.payload.explanation;
  if (!verdict && parts.length === 0) return null;
  const shown = parts.map(({ cause, phrase, share, basis }) => ({
    value: share,
    label: phrase,
    colour: fillOf(causeHue(cause), 1),
    tip: () => tipOf(phrase, [["Of the elapsed time", percent(share)], ["Time", duration(share * elapsed)], ["Basis", basis]]),
  }));
  const chart = dividedBar("Where the elapsed time went", shown);
  return element(
    "section",
    "card verdict",
    verdict && element("p", {}, verdict),
    parts.length > 0 && [
      element("header", {}, element("h2", {}, "Where the elapsed time went"), chart.saveButton()),
      chart.element,
      legend(parts.map(({ phrase, share }, at) => [`${phrase} ${percent(share)}`, shown[at].colour])),
    ],
    selection.narrowed && note("The verdict and the findings cover the whole recording. The command below explains the selection."),
  );
}

function tiles({ profile }: Context): HTMLElement {
  const { summary, runs } = profile.payload;
  const { wall, cpu, samples, rate } = summary;
  const { cores } = runs.at(1) ?? runs[0];
  const owners = runs.length > 2 ? counted(runs.length - 1, "run") : counted(profile.threadsBy("process").size, "process");
  return div(
    "tiles",
    wall !== null && tile("Elapsed", duration(wall), "Wall-clock time from start to end."),
    cpu !== null && tile("CPU time", duration(cpu), "Time on a core, added up over all threads."),
    wall !== null && cpu !== null &&
      tile("CPU / wall", ratio(cpu, wall).toFixed(2), "How many cores were busy on average.", cores ? `of ${counted(cores, "core")}` : ""),
    summary.hasTimes && tile("Threads", whole(profile.threadIds.length), "All that lived during the recording.", `in ${owners}`),
    samples > 0 && tile("Samples", whole(samples), "More samples give narrower intervals.", rate ? `${whole(rate)} a CPU second` : ""),
  );
}

function topFunctions(context: Context): HTMLElement {
  const sums = context.selection.sums(context.metric);
  const { self } = sums.weight;
  const share = (id: number): number => ratio(self[id], sums.weight.whole);
  const table = new Table<number>({
    name: "Top functions",
    rows: rankedFunctions(self).slice(0, TOP_FUNCTIONS),
    columns: [
      { id: "name", title: "Function", value: (id) => context.profile.functionName(id), cell: (id) => functionLink(context, id) },
      amountColumn(context, "self", "Self", "In the function's own code.", (id) => self[id]),
      {
        id: "self_pct",
        title: sums.variance.whole > 0 ? "Share, with 95% interval" : "Share",
        kind: "wide",
        value: (id) => 100 * share(id),
        cell: (id) => shareCell(share(id), interval(sums, (tally) => tally.self[id])),
      },
    ],
  });
  const all = link(span("muted", "All functions"), () => context.go({ screen: "hotspots" }));
  return card(titled("Top functions", wholeText(context)), [all, table.saveButton()], table.element);
}

function quality({ profile }: Context): HTMLElement {
  const { summary, runs, explanation } = profile.payload;
  const { samples, cpu, unsampled } = summary;
  const ofSamples = (count: number): string | null => (samples > 0 ? percent(count / samples) : null);
  const distinct = (values: (string | number | null)[]): string => [...new Set(values.slice(1))].filter((each) => each !== null).join(", ");
  const facts: [label: string, value: string | null, tip: string][] = [
    ["Source", distinct(runs.map(({ source }) => source)), "How the samples were taken."],
    ["Complete stacks", ofSamples(summary.complete), "Read all the way to the thread's first function."],
    ["Inferred stacks", ofSamples(summary.inferred), "Their outer callers were deduced, and stand above [inferred]."],
    ["Truncated stacks", ofSamples(summary.truncated), "Their outer callers are not known. They start at [truncated]."],
    ["Lost samples", samples > 0 ? whole(summary.lost) : null, "Dropped by the kernel, or because the recorder fell behind."],
    ["CPU time not sampled", cpu && unsampled !== null ? percent(unsampled / cpu) : null, "The kernel counted it, but no sample covers it."],
    ["Exit status", distinct(runs.map(({ exitStatus }) => exitStatus)), "Of the program, as a shell gives it."],
  ];
  const rows = facts.map(([label, value, tip]) => value && [span({ class: "muted", tip }, label), span("", value)]);
  return card("Quality of the recording", null, div("facts", rows), [...summary.warnings, ...explanation.notes].map(warning));
}

export const overview: Screen = {
  id: "overview",
  title: "Overview",
  icon: "overview",
  render: (context) => ({
    body: [verdictCard(context), tiles(context), findingsCard(context), div("columns", topFunctions(context), quality(context))],
    command: commandFor(context, ["explain"], false),
    secondCommand: commandFor(context, ["report"]),
  }),
};
