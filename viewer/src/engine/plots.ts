/** What the files page_NAME.c answer. Times are nanoseconds from the start of their run, and ids index the lists of `About`. */

import type { Unit } from "../ui/format";
import type { PackedResult } from "./result";

/** How `dwell view` was run. */
export interface Manifest {
  dwell: string;
  files: string[];
  base: string | null;
  options: Partial<Record<string, string>>;
  /** What selected the part of the profile that the page holds, each as OPTION=VALUE. */
  only: string[];
  /** Of the commands that judge this selection by the rest of the run, by their words. */
  answers: Partial<Record<string, PackedResult>>;
  sourceMaps: string[];
  noSource: boolean;
  /** The page's times of samples are multiples of this. */
  timeStep: number;
}

export interface Metric {
  name: string;
  unit: Unit;
  quality: "sampled" | "exact" | "simulated" | "estimated";
}

export type FunctionKind = "program" | "runtime" | "kernel" | "marker";

/** Each list keeps row 0 for "none". */
export interface About {
  metric: string;
  metrics: Metric[];
  start: number;
  end: number;
  /** A name `isShort` where it needs no parameters or file to tell it from others. */
  functions: [name: string, module: string, kind: FunctionKind, isShort: boolean, heat: number, isScript: boolean][];
  has: Record<"wholeRun" | "frames" | "tasks" | "counters" | "locks" | "heap" | "resident" | "division", boolean>;
  runs: { isHeld: boolean; command: string; host: string; label: string; started: number | null; rank: number | null; cores: number | null; exitStatus: number | null; hasTimes: boolean }[];
  processes: { name: string; label: string; command: string | null; pid: number }[];
  threads: { name: string; tid: number; process: number; run: number }[];
}

/** A letter from "0" to "n" for each bin, where "n" is `full` threads. Each state includes those before it. */
export interface Activity {
  running: string;
  ready: string;
  alive: string;
  full: number;
}

export interface Wait {
  thread: number;
  start: number;
  length: number;
  kind: string;
  object: string;
  function: number;
}

export interface Mark {
  type: "frame" | "task" | "region";
  name: string;
  thread: number;
  number: number;
  depth: number;
  start: number;
  length: number;
  chosen: boolean;
}

export interface Counter {
  name: string;
  process: number;
  values: (number | null)[];
}

export interface Neighbour {
  id: number;
  total: number;
  calls: number | null;
  further: Neighbour[];
}

/** Costs include what was inlined there. */
export interface Costs {
  self: number;
  total: number;
}

export interface Plots {
  about: About;
  use: { activity: Activity; kept: string; jobs: number; window: [number, number] };
  lanes: {
    window: [number, number];
    /** How many threads live in the window, of which `threads` are drawn. */
    living: number;
    threads: [number, Activity][];
    processes: [number, Activity][];
    all: [number, Activity][];
    wakeups: { from: number; to: number; time: number }[];
    wakeupCount: number;
    waits: Wait[];
    marks: Mark[];
    counters: Counter[];
  };
  /** The stack's innermost functions. */
  moment: { wait?: Wait; stack: number[]; depth: number };
  /** Parents come first. A step is twice a function's id, and one more where it is inlined. */
  flame: { whole: number; found: number; nodes: [parent: number, step: number, total: number, self: number, smaller: number, smallerTotal: number, isFound: boolean][] };
  changes: { names: string[]; nodes: [parent: number, name: number, baseShare: number, newShare: number, smaller: number, smallerShare: number][] };
  /** `own` is the program's function that has most with its libraries, where those have most of all; else 0. */
  functions: { own: number; rows: [id: number, self: number, total: number | null, calls: number | null][] };
  neighbours: Record<"callers" | "callees", Neighbour[]>;
  listing: {
    self: number;
    whole: number;
    /** `depth` counts the inlined calls that lead to a line. */
    lines: (Costs & { number: number; text: string | null; depth: number; file: string })[];
    /** `line` and `target` are indexes in the listing, or -1. */
    instructions: (Costs & { address: string; text: string; label: string | null; line: number; target: number })[];
    warnings: string[];
  };
  /** By bin, the most that one run held. `holders` divide a part of `total`. */
  heap: { run: number; total: number[]; peak: { time: number; bytes: number }; holders: { name: string; place: string | null; bytes: number[] }[] };
  resident: { leads: string[]; run: number; window: [number, number]; most: number; bytes: number[] };
  /** The elapsed time with 0, 1, 2... threads at work. */
  levels: { times: number[]; elapsed: number; mean: number; cores: number | null };
  series: { step: number; counts: number[]; stride: number; marks: { number: number; thread: number; start: number; length: number }[] };
}
