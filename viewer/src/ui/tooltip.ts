/** The one tooltip, shown for any element with a `tip` and for the parts of a chart. */
import { append, type Child, div, span } from "./dom";

const MARGIN = 14;
const tooltip = div({ class: "tooltip", attributes: { role: "tooltip", hidden: "" } });

let pointer = [0, 0];

export function showTip(x: number, y: number, contents: Child): void {
  tooltip.replaceChildren();
  append(tooltip, [contents]);
  tooltip.hidden = false;
  pointer = [x, y];
  keepTipInView();
}

/** Once its contents have changed. */
export function keepTipInView(): void {
  const [x, y] = pointer;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const top = y + MARGIN + height > innerHeight ? y - MARGIN - height : y + MARGIN;
  const left = Math.min(x + MARGIN, innerWidth - width - MARGIN);
  tooltip.style.transform = `translate(${Math.max(0, left)}px, ${Math.max(0, top)}px)`;
}

export function hideTip(): void {
  tooltip.hidden = true;
}

export type Fact = [label: string, value: string];

export function tipOf(title: string, facts: (Fact | false)[], hint?: string): Child {
  const rows = facts.map((fact) => fact && [span("muted", fact[0]), span("number", fact[1])]);
  return [div("tip-title", title), div("tip-facts", rows), hint && div("tip-hint", hint)];
}

function explain(event: Event): void {
  const owner = event.target instanceof Element && event.target.closest<HTMLElement>("[data-tip]");
  if (!owner) {
    hideTip();
    return;
  }
  const box = owner.getBoundingClientRect();
  const x = event instanceof MouseEvent ? event.clientX : box.left;
  showTip(x - MARGIN, box.bottom - MARGIN / 2, owner.dataset.tip);
}

export function installTooltip(): void {
  document.body.append(tooltip);
  document.addEventListener("mouseover", explain);
  document.addEventListener("keyup", (event) => {
    if (event.key === "Tab") explain(event);
  });
  document.addEventListener("scroll", hideTip, true);
}
