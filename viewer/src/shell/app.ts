/** The frame around the screens, and the loop from the address to the page. */
import { drawCharts } from "../charts/chart";
import { applyTheme } from "../charts/palette";
import { FILTER_NAMES } from "../data/filters";
import type { Profile } from "../data/profile";
import { Selection } from "../data/selection";
import { Shelf } from "../data/shelf";
import { firstScreen, SCREENS } from "../screens/all";
import { append, type Child, div, element } from "../ui/dom";
import { hideTip, installTooltip } from "../ui/tooltip";
import { filterStrip, header, profileTitle } from "./header";
import { installKeys } from "./keys";
import { commandBar, navigation } from "./navigation";
import type { Context } from "./screen";
import { readState, SCREEN_DEFAULTS, type State, stateHash } from "./state";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function fill(parent: HTMLElement, contents: Child): void {
  parent.replaceChildren();
  append(parent, [contents]);
}

/** Returns what gives the focus back to the element's successor, once the page is redrawn. */
function rememberFocus(): () => void {
  const old = document.activeElement;
  const key = old instanceof HTMLElement ? old.dataset.key : undefined;
  const caret = old instanceof HTMLInputElement ? old.selectionStart : null;
  return () => {
    const next = key && document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
    if (next) next.focus({ preventScroll: true });
    if (next instanceof HTMLInputElement) next.setSelectionRange(caret, caret);
  };
}

export class App {
  private readonly navigation = element("nav");
  private readonly top = div("top");
  private readonly strip = div("strip");
  private readonly main = element("main", { attributes: { tabindex: -1 } });
  private readonly footer = element("footer");
  private state = readState(location.hash);
  private selection: { key: string; value: Selection } | undefined;
  private readonly shelf: Shelf;
  private drawing = false;

  constructor(private readonly profile: Profile) {
    this.shelf = new Shelf(profile.tables.samples.rows);
  }

  start(): void {
    document.body.replaceChildren(div("app", this.navigation, this.top, this.strip, this.main, this.footer));
    installTooltip();
    installKeys(() => this.context());
    addEventListener("popstate", () => this.show(readState(location.hash)));
    addEventListener("resize", () => drawCharts(document.body));
    prefersDark.addEventListener("change", () => this.show(this.state));
    this.show(this.state);
  }

  private change(change: Partial<State>, how: "pushState" | "replaceState"): void {
    const leaves = change.screen !== undefined && change.screen !== this.state.screen;
    const next = { ...this.state, ...(leaves && SCREEN_DEFAULTS), ...change };
    // Taking a text box off the page makes it report its change once more.
    if (this.drawing || stateHash(next) === stateHash(this.state)) return;
    history[how](null, "", stateHash(next));
    this.show(next);
  }

  private context(): Context {
    const { profile, state } = this;
    const key = JSON.stringify(FILTER_NAMES.map((name) => state[name]));
    if (this.selection?.key !== key) {
      this.shelf.takeAllBack();
      this.selection = { key, value: new Selection(profile, state, this.shelf) };
    }
    return {
      profile,
      state,
      selection: this.selection.value,
      metric: profile.metric(state.metric) ?? profile.metric(profile.payload.metric) ?? profile.payload.metrics[0],
      go: (change) => this.change(change, "pushState"),
      adjust: (change) => this.change(change, "replaceState"),
    };
  }

  private show(state: State): void {
    const scroll = state.screen === this.state.screen ? this.main.scrollTop : 0;
    const restoreFocus = rememberFocus();
    this.state = state;
    this.drawing = true;
    try {
      this.draw(this.context());
    } finally {
      this.drawing = false;
    }
    if (scroll > 0 || this.main.scrollTop > 0) this.main.scrollTop = scroll;
    restoreFocus();
  }

  private draw(context: Context): void {
    const { theme, screen: id } = context.state;
    applyTheme(theme ? theme === "dark" : prefersDark.matches);
    hideTip();
    const screen = SCREENS.find((each) => each.id === id) ?? firstScreen(context.profile);
    const page = screen.render(context);
    document.title = `${screen.title} · ${profileTitle(context)} · dwell`;
    fill(this.navigation, navigation(context, screen));
    fill(this.top, header(context));
    fill(this.strip, filterStrip(context));
    fill(this.main, page.body);
    fill(this.footer, commandBar(page));
    drawCharts(document.body);
    page.shown?.();
  }
}
