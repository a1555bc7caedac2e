/** The verdict, what stands behind it, and how far the recording can be trusted. */

import { dividedBar } from "../charts/bars";
import { causeHue, fillOf } from "../charts/palette";
import type { Result } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { card, link, note, tile } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { counted, duration, percent, ratio, whole } from "../ui/format";
import { later } from "../ui/pending";
import { Table } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { type Finding, findingsCard } from "./findings";
import { amountColumn, filtersLeaveNo, functionLink, type FunctionRow, leadsCard, shareCell, titled, warning, wholeText } from "./parts";

const TOP_FUNCTIONS = 8;

interface Totals {
  wall_us: number | null;
  cpu_us: number | null;
  threads: number;
  samples: number | null;
}

interface Summary extends Totals, Record<"rate_hz" | "lost_samples" | "unsampled_us" | "stacks_complete" | "stacks_inferred" | "stacks_truncated", number | null> {
  source: string | null;
  runs: number;
  processes: number;
}

type Explanation = Result<Finding, Summary & { selected?: Totals; breakdown: { cause: string; phrase: string; share_pct: number; time_us: number; basis: string }[] }>;

function verdictCard({ leads, summary }: Explanation): Child {
  const parts = summary.breakdown.filter(({ share_pct }) => share_pct >= 0.05);
  const shown = parts.map(({ cause, phrase, share_pct, time_us, basis }) => ({
    value: share_pct,
    label: phrase,
    colour: fillOf(causeHue(cause), 1),
    tip: () => tipOf(phrase, [["Of the elapsed time", percent(share_pct / 100)], ["Time", duration(1000 * time_us)], ["Basis", basis]]),
  }));
  const chart = dividedBar("Where the elapsed time went", shown);
  return leadsCard(
    leads,
    parts.length > 0 && [
      element("header", {}, element("h2", {}, "Where the elapsed time went"), chart.saveButton()),
      chart.element,
      chart.legend(shown.map(({ label, value, colour }) => [`${label} ${percent(value / 100)}`, colour])),
    ],
  );
}

function tiles({ profile }: Context, summary: Explanation["summary"]): HTMLElement {
  const { wall_us: wall, cpu_us: cpu, threads, samples } = summary.selected ?? summary;
  const { cores, rank } = profile.runs.at(0) ?? profile.about.runs[0];
  const owners = summary.runs > 1 ? counted(summary.runs, rank === null ? "run" : "rank") : counted(summary.processes, "process");
  const ofAll = (all: number | null, text: (value: number) => string): string | undefined => (summary.selected && all !== null ? `of ${text(all)}` : undefined);
  const time = (microseconds: number): string => duration(1000 * microseconds);
  return div(
    "tiles",
    wall !== null && tile("Elapsed", time(wall), "Wall-clock time from start to end.", ofAll(summary.wall_us, time)),
    cpu !== null && tile("CPU time", time(cpu), "Time on a core, added up over all threads.", ofAll(summary.cpu_us, time)),
    wall !== null && cpu !== null && tile("CPU / wall", ratio(cpu, wall).toFixed(2), "How many cores were busy on average.", cores && rank === null ? `of ${counted(cores, "core")}` : ""),
    profile.hasTimes && tile("Threads", whole(threads), "All that lived in the selected time.", ofAll(summary.threads, whole) ?? `in ${owners}`),
    samples !== null && tile("Samples", whole(samples), "More samples give narrower intervals.", ofAll(summary.samples, whole) ?? (summary.rate_hz ? `${whole(summary.rate_hz)} a CPU second` : "")),
  );
}

function topFunctions(context: Context, report: Result<FunctionRow>): HTMLElement {
  if (report.rows.length === 0 && context.narrowed) return filtersLeaveNo(context, "functions");
  const table = new Table<FunctionRow>({
    name: "Top functions",
    rows: report.rows.filter(({ self }) => self > 0),
    columns: [
      { id: "name", title: "Function", value: ({ name }) => name, cell: ({ name }) => functionLink(context, name) },
      amountColumn(context, "self", "Self", "In the function's own code.", ({ self }) => self),
      { id: "self_pct", title: "Share", tip: "The whisker is its 95% interval.", kind: "wide", value: ({ self_pct }) => self_pct?.[0] ?? null, cell: ({ self_pct }) => self_pct && shareCell(self_pct) },
    ],
  });
  const all = link(span("muted", "All functions"), () => context.go({ screen: "hotspots" }));
  return card(titled("Top functions", wholeText(context, report)), [all, table.saveButton()], table.element);
}

function quality({ profile, filtered }: Context, { summary, warnings }: Result<unknown, Summary>): HTMLElement {
  const { samples, cpu_us: cpu, unsampled_us: unsampled } = summary;
  const ofSamples = (count: number | null): string | null => (samples && count !== null ? percent(count / samples) : null);
  const statuses = [...new Set(profile.about.runs.map(({ exitStatus }) => exitStatus))].filter((each) => each !== null);
  const facts: [label: string, value: string | null, tip: string][] = [
    ["Source", summary.source, "How the samples were taken."],
    ["Complete stacks", ofSamples(summary.stacks_complete), "Read all the way to the thread's first function."],
    ["Inferred stacks", ofSamples(summary.stacks_inferred), "Their outer callers were deduced, and stand above [inferred]."],
    ["Truncated stacks", ofSamples(summary.stacks_truncated), "Their outer callers are not known. They start at [truncated]."],
    ["Lost samples", summary.lost_samples === null ? null : whole(summary.lost_samples), "Dropped by the kernel, or because the recorder fell behind."],
    ["CPU time not sampled", cpu && unsampled !== null ? percent(unsampled / cpu) : null, "The kernel counted it, but no sample covers it."],
    ["Exit status", statuses.join(", "), "Of the program, as a shell gives it."],
  ];
  const rows = facts.map(([label, value, tip]) => value && [span({ class: "muted", tip }, label), span("", value)]);
  return card(titled("Quality of the recording", !profile.about.has.wholeRun ? "over all that the page holds" : filtered ? "over the whole of the selected runs" : null), null, div("facts", rows), warnings.map(warning));
}

async function render(context: Context): Promise<Child> {
  const report = await context.run<FunctionRow, Summary>(context.command(["report"], { ...context.metricOption, limit: String(TOP_FUNCTIONS) }));
  const explained = async (): Promise<Child> => {
    const explanation: Explanation = await context.run(context.command(["explain"]));
    const doubts = explanation.warnings.filter((text) => !report.warnings.includes(text) && !explanation.leads.includes(text));
    if (!context.profile.about.has.wholeRun && (context.filtered || !context.profile.manifest.answers.explain)) doubts.push("The page holds only a part of the run, so these shares and savings do not allow for the rest.");
    const remarks = [explanation.rows.length === 0 && explanation.notes.slice(0, 1).map((text) => note(text)), doubts.map(warning)];
    return [verdictCard(explanation), tiles(context, explanation.summary), findingsCard(context, explanation.rows), div("remarks", remarks)];
  };
  const explanation = later(explained());
  context.commands.reverse();
  const heap = async (): Promise<Child> => {
    const { leads } = await context.run(context.command(["report", "--view", "heap"]));
    const more = link(span("muted", "All about memory"), () => context.go({ screen: "memory" }));
    return leads.length > 0 && card("Memory", more, leads.map((lead) => element("p", {}, lead)));
  };
  // This one undoes the verdict, so it must not be left to the last card.
  const tooFew = report.warnings.filter((text) => text.startsWith("Too few samples")).map(warning);
  return [tooFew, explanation, context.profile.about.has.heap && later(heap()), div("columns", topFunctions(context, report), quality(context, report))];
}

export const overview: Screen = { id: "overview", title: "Overview", icon: "overview", key: "1", render };
