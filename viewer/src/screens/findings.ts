/** The findings of `dwell explain`. */

import { type Layout, layoutChart, useStyle } from "../charts/layout";
import { causeHue, tint } from "../charts/palette";
import type { Share } from "../engine/result";
import type { Context } from "../shell/screen";
import { badge, bar, card, link } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { baseName } from "../ui/format";
import { icon } from "../ui/icons";
import { causeBadge, functionLink, openSource, titled } from "./parts";

export interface Finding {
  name: string;
  file: string | null;
  line: number | null;
  cause: string;
  /** Of all threads together. */
  time_us: number;
  share_pct: number;
  verdict: string | null;
  evidence: string[];
  advice: string | null;
  cure: string | null;
  saves_pct: Share | null;
  data: Layout | null;
}

const BASES: Record<string, string> = {
  measured: "From samples, clocks or counters.",
  simulated: "From emulating the code forward from a sample.",
  estimated: "Worked out from measurements and models.",
};

function layoutPicture(layout: Layout): HTMLElement {
  const chart = layoutChart(layout);
  const uses = [...new Set(layout.layout.map(({ use }) => use))];
  const summary = span("", element("code", {}, layout.type), span("muted", `  ${layout.used_bytes ?? 0} of its ${layout.size} bytes are used`));
  return div("layout", div("layout-head", summary, chart.saveButton()), chart.element, chart.legend(uses.map(useStyle)));
}

function place(context: Context, { file, line, name }: Finding): Child {
  if (!file || !line) return null;
  const text = `${baseName(file)}:${line}`;
  const shown = context.profile.isCode(name) ? link(text, () => openSource(context, name, line), "Show this line") : span("", text);
  shown.classList.add("place");
  return shown;
}

/** A sentence ends in its basis, which is set apart so that the figures stand out. */
function evidenceLine(sentence: string): HTMLElement {
  const parts = /^(.*) \((measured|simulated|estimated)\)\.$/s.exec(sentence);
  return element("li", {}, parts ? [`${parts[1]}. `, span({ class: "basis", tip: BASES[parts[2]] }, parts[2])] : sentence);
}

function cureOf({ cure, saves_pct: saves, advice }: Finding): Child {
  if (!advice) return null;
  const range = saves?.[1] != null && saves[2] !== null ? `Between ${Math.round(saves[1])}% and ${Math.round(saves[2])}% of the elapsed time.` : undefined;
  const gain = cure && div("cure", badge(cure), saves && span({ class: "gain", tip: range }, `saves about ${Math.round(saves[0])}%`));
  return div("advice", icon("advice"), div("", gain, advice));
}

function findingRow(context: Context, finding: Finding): HTMLElement {
  const { name, share_pct: share, cause, verdict, evidence, data } = finding;
  const facts = element("ul", {}, evidence.map(evidenceLine));
  const whatIf = context.profile.isCode(name) && link(span("muted", "What if it were faster?"), () => context.go({ screen: "whatif", function: name }));
  return div(
    "finding",
    div({ class: "finding-share", tip: "Of the elapsed time" }, `${Math.round(share)}%`, bar(share / 100, tint(causeHue(cause), 1))),
    div(
      "",
      div("finding-head", functionLink(context, name, finding.line), span("finding-verdict", verdict), causeBadge(cause), place(context, finding), whatIf),
      data && data.size > 0 && data.layout.length > 0 ? div("finding-body", facts, div("", layoutPicture(data), cureOf(finding))) : [facts, cureOf(finding)],
    ),
  );
}

export function findingsCard(context: Context, findings: Finding[]): Child {
  return findings.length > 0 && card(titled("Findings", "by what their cure would save"), null, findings.map((finding) => findingRow(context, finding)));
}
