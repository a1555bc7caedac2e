/** The small parts that every screen is made of. */
import { type Child, div, element, span } from "./dom";
import { icon, type IconName } from "./icons";

export function button(label: Child, action: () => void, tip?: string): HTMLButtonElement {
  return element("button", { class: "button", tip, on: { click: action } }, label);
}

export function iconButton(name: IconName, label: string, action: () => void): HTMLButtonElement {
  const attributes = { "aria-label": label };
  return element(
    "button",
    { class: "icon-button", key: label, tip: label, attributes, on: { click: action } },
    icon(name),
  );
}

export function link(label: Child, action: () => void, tip?: string): HTMLButtonElement {
  return element("button", { class: "link", tip, on: { click: action } }, label);
}

export interface Choice {
  value: string;
  label: string;
  tip?: string;
}

export function segments(
  name: string,
  choices: Choice[],
  current: string,
  choose: (value: string) => void,
): HTMLElement {
  const buttons = choices.map(({ value, label, tip }) =>
    element(
      "button",
      {
        key: `${name}:${value}`,
        tip,
        attributes: { "aria-pressed": value === current },
        on: { click: () => choose(value) },
      },
      label,
    ),
  );
  return div({ class: "segments", attributes: { role: "group", "aria-label": name } }, buttons);
}

export function menu(
  name: string,
  choices: Choice[],
  current: string,
  choose: (value: string) => void,
): HTMLElement {
  const made = element(
    "select",
    { key: name, attributes: { "aria-label": name } },
    choices.map(({ value, label }) => element("option", { attributes: { value } }, label)),
  );
  made.value = current;
  made.addEventListener("change", () => choose(made.value));
  return made;
}

/** `when` is "input" to act on each letter, and "change" to wait for Enter, for leaving the box or for emptying it. */
export function textBox(
  name: string,
  value: string,
  when: "input" | "change",
  act: (text: string) => void,
): HTMLInputElement {
  const attributes = { type: "search", placeholder: name, "aria-label": name, spellcheck: false };
  const made = element("input", { key: name, attributes });
  made.defaultValue = value;
  const report = (): void => {
    if (made.value === made.defaultValue) return;
    made.defaultValue = made.value;
    act(made.value);
  };
  // The event "change" would miss what was typed into the box's forerunner, before a redraw.
  made.addEventListener("blur", report);
  made.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") report();
  });
  made.addEventListener("input", () => {
    if (when === "input" || made.value === "") report();
  });
  return made;
}

export function card(title: Child, tools: Child, ...body: Child[]): HTMLElement {
  const head = element("header", {}, element("h2", {}, title), div("tools", tools));
  return element("section", "card", head, body);
}

export function note(...text: Child[]): HTMLElement {
  return element("p", "note", text);
}

export function swatch(colour: string): HTMLElement {
  return span({ class: "swatch", style: { background: colour } });
}

export function legend(entries: [label: string, colour: string][], place: "above" | "below" = "below"): HTMLElement {
  return div(`legend ${place}`, entries.map(([label, colour]) => span("", swatch(colour), label)));
}

export function badge(text: string, tip?: string): HTMLElement {
  return span({ class: "badge", tip }, text);
}

export function tile(label: string, value: string, tip: string, detail?: string): HTMLElement {
  return div(
    { class: "tile", tip, attributes: { tabindex: 0 } },
    div("tile-label", label),
    div("tile-value", value),
    detail && div("tile-detail", detail),
  );
}

export function bar(share: number, colour = "var(--accent)"): HTMLElement {
  const width = `${Math.min(1, Math.max(0, share)) * 100}%`;
  return span("bar", span({ style: { width, background: colour } }));
}

/** Stands in for a screen whose data was not collected, and says how to collect it. */
export function missing(title: string, remedy: string, command?: string): HTMLElement {
  return div(
    "missing",
    element("h2", {}, title),
    element("p", {}, remedy),
    command && element("code", {}, command),
  );
}
