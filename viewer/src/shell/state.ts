/** All that the user has chosen. It lives in the address, so that Back and bookmarks work. */
import { NO_FILTERS } from "../data/filters";

/** What belongs to one screen, and is dropped on leaving it. */
export const SCREEN_DEFAULTS = { sort: "", search: "", zoom: "", mode: "", by: "", line: "", lanes: "" };

const DEFAULTS = {
  screen: "",
  metric: "",
  ...NO_FILTERS,
  function: "",
  variant: "",
  colour: "",
  theme: "",
  ...SCREEN_DEFAULTS,
};

export type State = typeof DEFAULTS;

const NAMES = Object.keys(DEFAULTS) as (keyof State)[];

export function readState(hash: string): State {
  const given = new URLSearchParams(hash.slice(1));
  const state = { ...DEFAULTS };
  for (const name of NAMES) state[name] = given.get(name) ?? DEFAULTS[name];
  return state;
}

export function stateHash(state: State): string {
  const chosen = NAMES.filter((name) => state[name] !== DEFAULTS[name]);
  return `#${new URLSearchParams(chosen.map((name) => [name, state[name]])).toString()}`;
}
