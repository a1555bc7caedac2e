/** The findings of `dwell explain`. */
import { layoutChart, useStyle } from "../charts/layout";
import { causeHue, tint } from "../charts/palette";
import type { Finding, Layout } from "../data/payload";
import type { Context } from "../shell/screen";
import { bar, card, legend, link } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { baseName, percent } from "../ui/format";
import { icon } from "../ui/icons";
import { causeBadge, functionLink, openSource, titled } from "./parts";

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

function findingRow(context: Context, finding: Finding): HTMLElement {
  const { share, cause, evidence, advice, gain, layout } = finding;
  const name = finding.function ? functionLink(context, finding.function, finding.line) : span("", finding.name);
  const saving = gain > 0 && span("muted", ` Saves at most ${percent(gain)}.`);
  return div(
    "finding",
    div({ class: "finding-share", tip: "Of the elapsed time" }, `${Math.round(share * 100)}%`, bar(share, tint(causeHue(cause), 1))),
    div(
      "",
      div("finding-head", name, causeBadge(cause), place(context, finding)),
      div(
        "finding-body",
        div("", element("ul", {}, evidence.map((line) => element("li", {}, line))), advice && div("advice", icon("advice"), span("", advice, saving))),
        layout && layoutPicture(layout),
      ),
    ),
  );
}

export function findingsCard(context: Context): Child {
  const { findings } = context.profile.payload.explanation;
  const rows = findings.map((finding) => findingRow(context, finding));
  return rows.length > 0 && card(titled("Findings", "by their effect on the elapsed time"), null, rows);
}
