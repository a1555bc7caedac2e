/** The findings of `dwell explain`. */
import { layoutChart, useStyle } from "../charts/layout";
import { causeHue, tint } from "../charts/palette";
import type { Finding, Layout } from "../data/payload";
import type { Context } from "../shell/screen";
import { bar, card, legend, link } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { baseName } from "../ui/format";
import { icon } from "../ui/icons";
import { causeBadge, functionLink, openSource, titled } from "./parts";

const BASES: Record<string, string> = {
  measured: "From samples, clocks or counters.",
  simulated: "From emulating the code forward from a sample.",
  estimated: "Worked out from measurements and models.",
};

function layoutPicture(layout: Layout): HTMLElement {
  const chart = layoutChart(layout);
  const uses = [...new Set(layout.fields.map(({ use }) => use))];
  const summary = span("", element("code", {}, layout.type), span("muted", `  ${layout.usedBytes} of its ${layout.size} bytes are used`));
  return div("layout", div("layout-head", summary, chart.saveButton()), chart.element, legend(uses.map(useStyle)));
}

function place(context: Context, { file, line, function: id }: Finding): Child {
  if (!file || !line) return null;
  const text = `${baseName(file)}:${line}`;
  const shown = id ? link(text, () => openSource(context, id, line), "Show this line") : span("", text);
  shown.classList.add("place");
  return shown;
}

/** A sentence ends in its basis, which is set apart so that the figures stand out. */
function evidenceLine(sentence: string): HTMLElement {
  const parts = /^(.*) \((measured|simulated|estimated)\)\.$/s.exec(sentence);
  return element("li", {}, parts ? [`${parts[1]}. `, span({ class: "basis", tip: BASES[parts[2]] }, parts[2])] : sentence);
}

function findingRow(context: Context, finding: Finding): HTMLElement {
  const { share, cause, verdict, evidence, advice, gain, layout } = finding;
  const name = finding.function ? functionLink(context, finding.function, finding.line) : span("", finding.name);
  const saving = gain > 0 && span("muted", ` Saves at most ${Math.round(gain * 100)}%.`);
  const remedy = advice && div("advice", icon("advice"), span("", advice, saving));
  const facts = element("ul", {}, evidence.map(evidenceLine));
  return div(
    "finding",
    div({ class: "finding-share", tip: "Of the elapsed time" }, `${Math.round(share * 100)}%`, bar(share, tint(causeHue(cause), 1))),
    div(
      "",
      div("finding-head", name, span("finding-verdict", verdict), causeBadge(cause), place(context, finding)),
      layout ? div("finding-body", facts, div("", layoutPicture(layout), remedy)) : [facts, remedy],
    ),
  );
}

export function findingsCard(context: Context): Child {
  const { findings } = context.profile.payload.explanation;
  const rows = findings.map((finding) => findingRow(context, finding));
  return rows.length > 0 && card(titled("Findings", "by their effect on the elapsed time"), null, rows);
}
