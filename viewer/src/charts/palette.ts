/** The theme's colours, from style/theme.css, for what is drawn outside the reach of CSS. */
import type { Profile } from "../data/profile";

const known = new Map<string, string>();

export function isDark(): boolean {
  return document.documentElement.dataset.theme === "dark";
}

export function applyTheme(dark: boolean): void {
  if (dark === isDark()) return;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  known.clear();
}

/** As #rrggbb. */
export function themeColour(name: string): string {
  let colour = known.get(name);
  if (colour === undefined) {
    colour = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    if (colour.length === 4) colour = colour.replace(/\w/g, "$&$&");
    known.set(name, colour);
  }
  return colour;
}

/** From the surface's colour at strength 0 to the hue at 1. */
export function tint(hue: string, strength: number): string {
  const step = Math.round(strength * 50);
  const key = `${hue} ${step}`;
  let colour = known.get(key);
  if (colour === undefined) {
    const channel = (name: string, at: number): number => parseInt(themeColour(name).slice(at, at + 2), 16);
    const mixed = [1, 3, 5].map((at) => Math.round((channel(hue, at) * step + channel("surface", at) * (50 - step)) / 50));
    known.set(key, (colour = `rgb(${mixed.join(",")})`));
  }
  return colour;
}

/** Dark or light, whichever can be read on a fill that tint() made. */
export function inkOn(fill: string): string {
  let ink = known.get(fill);
  if (ink === undefined) {
    const [red, green, blue] = (fill.match(/\d+/g) ?? []).map(Number);
    const isBright = 0.3 * red + 0.59 * green + 0.11 * blue > 105;
    known.set(fill, (ink = themeColour(isBright && isDark() ? "page" : "text")));
  }
  return ink;
}

/** A fill that can carry text. */
export function fillOf(hue: string, emphasis = 0.5): string {
  return tint(hue, Math.min(isDark() ? 0.8 + 0.16 * emphasis : 0.4 + 0.22 * emphasis, 1));
}

const HUES = ["orange", "blue", "green", "violet", "sky", "pink", "yellow"];

/** A script's causes share hues with those of the processor, as few runs have much of both. */
const CAUSE_HUES = new Map([
  ["compute", "blue"],
  ["memory", "red"],
  ["branches", "yellow"],
  ["sharing", "pink"],
  ["library", "brown"],
  ["interpreting", "blue"],
  ["native", "brown"],
  ["gc", "pink"],
  ["imports", "yellow"],
  ["kernel", "green"],
  ["locks", "violet"],
  ["io", "sky"],
  ["runnable", "orange"],
  ["sleep", "slate"],
  ["idle", "faint"],
]);

export function causeHue(cause: string): string {
  return CAUSE_HUES.get(cause) ?? "grey";
}

const moduleHues = new WeakMap<Profile, Map<string, string>>();

/** Modules take the hues in order of their samples, so a filter never changes a colour. A script's two are its own. */
function rankModules(profile: Profile): Map<string, string> {
  const reserved = new Map(profile.hasScript ? [["script", "orange"], ["script's libraries", "yellow"]] : []);
  const hues = HUES.filter((hue) => ![...reserved.values()].includes(hue));
  const heat = new Map<string, number>();
  for (const [id, [, , , , samples]] of profile.about.functions.entries()) {
    const family = profile.family(id);
    if (family && !reserved.has(family)) heat.set(family, (heat.get(family) ?? 0) + samples);
  }
  return new Map([...reserved, ...[...heat].sort((a, b) => b[1] - a[1]).map(([family], at) => [family, hues[at % hues.length]] as const)]);
}

export function moduleHue(profile: Profile, id: number): string {
  if (profile.about.functions[id][2] === "marker") return "grey";
  const hues = moduleHues.get(profile) ?? rankModules(profile);
  moduleHues.set(profile, hues);
  return hues.get(profile.family(id)) ?? "orange";
}
