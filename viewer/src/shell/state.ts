/** All that the user has chosen. It lives in the address, so that Back and bookmarks work. */

import { NO_FILTERS } from "../data/filters";

/** What belongs to one screen, and is dropped on leaving it. */
export const SCREEN_DEFAULTS = { sort: "", search: "", zoom: "", zoomUp: "", mode: "", by: "", line: "", lanes: "" };

export const EMPTY_STATE = { screen: "", metric: "", ...NO_FILTERS, function: "", variant: "", colour: "", theme: "", ...SCREEN_DEFAULTS };

export type State = typeof EMPTY_STATE;

const NAMES = Object.keys(EMPTY_STATE) as (keyof State)[];

/** `first` is the state that an empty address stands for. */
export function readState(hash: string, first: State): State {
  const given = new URLSearchParams(hash.slice(1));
  const state = { ...first };
  for (const name of NAMES) state[name] = given.get(name) ?? first[name];
  return state;
}

export function stateHash(state: State, first: State): string {
  const chosen = NAMES.filter((name) => state[name] !== first[name]);
  return `#${new URLSearchParams(chosen.map((name) => [name, state[name]])).toString()}`;
}
