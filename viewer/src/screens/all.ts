import type { Profile } from "../data/profile";
import type { Screen } from "../shell/screen";
import { balance } from "./balance";
import { compare } from "./compare";
import { concurrency } from "./concurrency";
import { flame } from "./flame";
import { frames } from "./frames";
import { graph } from "./graph";
import { hotspots } from "./hotspots";
import { overview } from "./overview";
import { source } from "./source";
import { timeline } from "./timeline";
import { waits } from "./waits";

export const SCREENS: Screen[] = [overview, hotspots, flame, source, graph, timeline, waits, concurrency, frames, balance, compare];

/** Whoever gives a base wants to see what changed. */
export function firstScreen({ payload }: Profile): Screen {
  return payload.comparisons.length > 0 ? compare : overview;
}
