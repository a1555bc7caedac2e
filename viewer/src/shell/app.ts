/** The frame around the screens, and the loop from the address to the page. */

import { drawCharts } from "../charts/chart";
import { applyTheme } from "../charts/palette";
import type { Profile } from "../data/profile";
import type { Engine } from "../engine/client";
import { firstScreen, SCREENS } from "../screens/all";
import { append, type Child, div, element } from "../ui/dom";
import { orReason, track } from "../ui/pending";
import { unfolded } from "../ui/table";
import { hideTip, installTooltip } from "../ui/tooltip";
import { filterStrip, header, profileTitle } from "./header";
import { installKeys } from "./keys";
import { commandBar, navigation } from "./navigation";
import { Context, type Screen } from "./screen";
import { readState, SCREEN_DEFAULTS, type State, stateHash } from "./state";

const OVERDUE_MS = 200;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** Gives the keyboard's focus to the element's successor, with what was typed since it last reported. */
function fill(parent: HTMLElement, contents: Child): void {
  const old = parent.contains(document.activeElement) ? document.activeElement : null;
  const key = old instanceof HTMLElement ? old.dataset.key : undefined;
  const caret = old instanceof HTMLInputElement ? old.selectionStart : null;
  const typed = old instanceof HTMLInputElement && old.value !== old.defaultValue ? old.value : null;
  if (old instanceof HTMLInputElement) old.defaultValue = old.value;
  parent.replaceChildren();
  append(parent, [contents]);
  const next = key && parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (next) next.focus({ preventScroll: true });
  if (!(next instanceof HTMLInputElement)) return;
  if (typed !== null) next.value = typed;
  next.setSelectionRange(caret, caret);
}

/** What Back brings back beside the address. */
interface Visit {
  scroll: number;
  unfolded: Set<string>;
}

export class App {
  private readonly navigation = element("nav");
  private readonly top = div("top");
  private readonly strip = div("strip");
  private readonly main = element("main", { attributes: { tabindex: -1 } });
  private readonly footer = element("footer");
  private readonly visits = new Map<string, Visit>();
  private context: Context;
  /** Ends when the pointer is let go. A redraw before that would lose the click. */
  private press: Promise<unknown> = Promise.resolve();
  /** Where to scroll to, until the screen is whole or the user scrolls. */
  private wantedScroll: number | null = null;

  constructor(
    private readonly engine: Engine,
    private readonly profile: Profile,
    private readonly first: State,
  ) {
    this.context = this.contextFor(readState(location.hash, first));
  }

  start(): void {
    document.body.replaceChildren(div("app", this.navigation, this.top, this.strip, this.main, this.footer));
    installTooltip();
    installKeys(() => this.context);
    addEventListener("popstate", () => this.show(readState(location.hash, this.first), true));
    addEventListener("resize", () => drawCharts(document.body));
    addEventListener("settled", () => this.settle());
    addEventListener("wheel", () => (this.wantedScroll = null), { passive: true });
    addEventListener("pointerdown", (event) => this.holdWhilePressed(event), true);
    prefersDark.addEventListener("change", () => this.show(this.context.state, true));
    this.show(this.context.state, false);
  }

  /** An open menu keeps the pointer's release to itself. */
  private holdWhilePressed({ target, button }: PointerEvent): void {
    if (button !== 0 || target instanceof HTMLSelectElement) return;
    const listening = new AbortController();
    this.press = new Promise((resolve) => {
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { signal: listening.signal });
    }).then(() => listening.abort());
  }

  private contextFor(state: State): Context {
    return new Context(this.engine, this.profile, state, {
      go: (change) => this.change(change, "pushState"),
      adjust: (change) => this.change(change, "replaceState"),
    });
  }

  private change(change: Partial<State>, how: "pushState" | "replaceState"): void {
    const { state } = this.context;
    const leaves = change.screen !== undefined && change.screen !== this.screenOf(state).id;
    const next = { ...state, ...(leaves && SCREEN_DEFAULTS), ...change };
    const hash = stateHash(next, this.first);
    if (hash === stateHash(state, this.first)) return;
    history[how](null, "", hash);
    this.show(next, false);
  }

  private screenOf(state: State): Screen {
    return SCREENS.find(({ id }) => id === state.screen) ?? firstScreen(this.profile);
  }

  private show(state: State, returns: boolean): void {
    const left = { scroll: this.wantedScroll ?? this.main.scrollTop, unfolded: new Set(unfolded) };
    this.visits.set(stateHash(this.context.state, this.first), left);
    const stays = this.screenOf(state) === this.screenOf(this.context.state);
    const visit = (returns ? this.visits.get(stateHash(state, this.first)) : undefined) ?? (stays ? left : undefined);
    unfolded.clear();
    for (const key of visit?.unfolded ?? []) unfolded.add(key);
    this.context.isStale = true;
    this.context = this.contextFor(state);
    applyTheme(state.theme ? state.theme === "dark" : prefersDark.matches);
    track(this.draw(this.context, visit?.scroll ?? 0));
  }

  private async draw(context: Context, scroll: number): Promise<void> {
    const screen = this.screenOf(context.state);
    const strip = filterStrip(context);
    const contents = Promise.all([strip, orReason(screen.render(context))]);
    const fillFrame = async (): Promise<void> => {
      // After the browser has moved the focus, as Tab does once a text box has reported its change.
      await new Promise((resolve) => setTimeout(resolve));
      await this.press;
      if (context.isStale) return;
      document.title = `${screen.title} · ${profileTitle(context)} · dwell`;
      fill(this.navigation, navigation(context, screen));
      fill(this.top, header(context));
    };
    this.main.classList.add("outdated");
    // A delay in the style sheet would have the browser paint the old screen anew at once.
    setTimeout(() => context.isStale || this.main.classList.toggle("overdue", this.main.classList.contains("outdated")), OVERDUE_MS);
    const [[stripContents, body]] = await Promise.all([contents, fillFrame()]);
    await this.press;
    if (context.isStale) return;
    hideTip();
    fill(this.strip, stripContents);
    fill(this.main, body);
    fill(this.footer, commandBar(context.commands.map((command) => context.inTerminal(command))));
    this.main.classList.remove("outdated", "overdue");
    this.wantedScroll = scroll;
  }

  private settle(): void {
    drawCharts(document.body);
    if (this.wantedScroll !== null) this.main.scrollTop = this.wantedScroll;
    if (document.body.ariaBusy === "false") this.wantedScroll = null;
    for (const part of this.main.querySelectorAll("[data-on-show]")) {
      part.removeAttribute("data-on-show");
      part.dispatchEvent(new Event("show"));
      if (part.classList.contains("chart")) this.wantedScroll = null;
    }
  }
}
