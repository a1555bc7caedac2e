/** The list of screens at the side, and the command at the bottom. */
import { isDark } from "../charts/palette";
import { SCREENS } from "../screens/all";
import { button, iconButton } from "../ui/controls";
import { type Child, div, element, span, svgElement } from "../ui/dom";
import { icon } from "../ui/icons";
import { commandLine } from "./command";
import { showKeys } from "./keys";
import type { Context, Screen } from "./screen";

function logo(): SVGElement {
  const picture = svgElement("svg", { viewBox: "0 0 22 22", "aria-hidden": "true" });
  const bars = [[22, "blue"], [15, "orange"], [8, "red"]] as const;
  for (const [at, [width, hue]] of bars.entries())
    picture.append(svgElement("rect", { y: 15.5 - 7 * at, width, height: 5.5, rx: 2, fill: `var(--${hue})` }));
  return picture;
}

export function navigation({ profile, go }: Context, current: Screen): Child {
  const entries = SCREENS.map((screen) =>
    element(
      "button",
      {
        class: screen.hasData?.(profile) === false ? "empty" : "",
        key: `screen:${screen.id}`,
        attributes: { "aria-current": screen === current, "aria-label": screen.title },
        on: { click: () => go({ screen: screen.id }) },
      },
      icon(screen.icon),
      span("label", screen.title),
      element("kbd", {}, screen.key),
    ),
  );
  const foot = div(
    "nav-foot",
    span("", profile.manifest.dwell),
    iconButton("theme", "Switch between light and dark", () => go({ theme: isDark() ? "light" : "dark" })),
    iconButton("help", "Keyboard and mouse", showKeys),
  );
  return [div("brand", logo(), span("label", "dwell")), entries, foot];
}

function copyable(words: string[]): Child {
  const text = commandLine(words);
  const code = element("code", {}, text);
  const label = span("", "Copy");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      label.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      label.textContent = "Press Ctrl+C";
    }
  };
  return div("command", code, button([icon("copy"), label], () => void copy()));
}

export function commandBar(commands: string[][]): Child {
  return commands.length > 0 && [div("commands", commands.map(copyable)), span("muted", "The same data, in a terminal")];
}
