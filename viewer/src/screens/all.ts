import type { Profile } from "../data/profile";
import type { Screen } from "../shell/screen";
import { balance } from "./balance";
import { canCompare, compare } from "./compare";
import { concurrency } from "./concurrency";
import { flame } from "./flame";
import { frames } from "./frames";
import { graph } from "./graph";
import { hotspots } from "./hotspots";
import { memory } from "./memory";
import { overview } from "./overview";
import { source } from "./source";
import { stalls } from "./stalls";
import { timeline } from "./timeline";
import { waits } from "./waits";
import { whatIf } from "./whatif";

export const SCREENS: Screen[] = [overview, hotspots, flame, source, graph, timeline, waits, concurrency, frames, balance, memory, stalls, whatIf, compare];

/** Whoever gives a base wants to see what changed. */
export function firstScreen(profile: Profile): Screen {
  return canCompare(profile) ? compare : overview;
}
