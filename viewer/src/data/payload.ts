/**
 * What `dwell view` puts in the page; src/report/viewer/ writes it. Times are nanoseconds from the
 * start of their run. Lists and tables that others refer to keep row 0 for "none".
 */
import type { Unit } from "../ui/format";

export const PAYLOAD_VERSION = 1;

type Table<Ids extends string, Values extends string = never> = { rows: number } & Record<Ids, Int32Array> &
  Record<Values, Float64Array>;

export type Marks = Table<"name" | "thread" | "number" | "depth", "start" | "length">;

export interface Tables {
  /** `name`, `label` (the name, shortened) and `module` index `texts`. `kind` is a FunctionKind. */
  functions: Table<"name" | "label" | "shortName" | "module" | "kind">;
  /** The tree of functions, in depth-first order. */
  calls: Table<"parent" | "function" | "inlined">;
  /** The tree of machine addresses, in depth-first order. `call` is a stack's leaf in `calls`. */
  stacks: Table<"parent" | "location" | "call">;
  /** `wait` indexes `waitKinds`. A sample of a kind other than 0 lasts as long as its weight. */
  measures: Table<"metric" | "wait">;
  /** By thread, then time. `group` indexes `waits`; `stallUs` is how long it held the program up. */
  samples: Table<"thread" | "stack" | "measure" | "group" | "extraNs", "count" | "timeUs" | "weight" | "stallUs">;
  /** Counted amounts between functions. Caller 0 is not known. */
  edges: Table<"caller" | "callee" | "metric", "amount">;
  callCounts: Table<"function", "calls">;
  /** For a metric whose stacks have no callers: each function's cost with its callees, from the edges. */
  edgeTotals: Table<"metric" | "function" | "known", "total">;
  /** By thread, then time. */
  spans: Table<"thread", "startUs" | "lengthUs" | "runningUs" | "runnableUs">;
  wakeups: Table<"waker" | "woken", "timeUs">;
  /** Within each stretch of a run, `time` passed with that many threads at work. */
  levels: Table<"run" | "threads", "start" | "length" | "time">;
  /** Frames and tasks are by name, then from the shortest to the longest. */
  frames: Marks;
  tasks: Marks;
  regions: Marks;
  lockEvents: Table<"lock" | "thread" | "stack" | "function" | "line" | "holds", "start" | "length" | "weight">;
  /** Every loop around each location. */
  loopPlaces: Table<"location" | "loop">;
}

export const FunctionKind = {
  Program: 0,
  /** Of the C library and its like. */
  Runtime: 1,
  Kernel: 2,
  /** Stands for something other than code, such as [unsampled]. */
  Marker: 3,
  /** Says how a stack was found: [truncated] or [inferred]. */
  StackMark: 4,
} as const;

export interface Metric {
  name: string;
  unit: Unit;
  quality: "sampled" | "exact" | "simulated" | "estimated";
  /** The values of `measures.metric` that add up to it. */
  stored: number[];
  countsSamples: boolean;
}

export interface RatioRule {
  key: string;
  title: string;
  numerator: string;
  denominator: string;
  isPercent: boolean;
  poor: number;
  thinBelow: number;
}

export interface Run {
  command: string;
  host: string;
  label: string;
  source: string;
  started: number | null;
  rank: number | null;
  cores: number | null;
  exitStatus: number | null;
}

export interface Thread {
  name: string;
  tid: number;
  process: number;
  run: number;
  kept: boolean;
}

export interface Process {
  name: string;
  pid: number;
}

export interface Summary {
  wall: number | null;
  cpu: number | null;
  unsampled: number | null;
  rate: number | null;
  samples: number;
  lost: number;
  complete: number;
  inferred: number;
  truncated: number;
  hasTimes: boolean;
  warnings: string[];
}

export interface Layout {
  type: string;
  size: number;
  usedBytes: number;
  fields: { name: string; type: string; offset: number; size: number; usedBytes: number; use: string }[];
}

export interface Finding {
  name: string;
  function: number;
  file: string;
  line: number;
  cause: string;
  /** Of all threads together. */
  time: number;
  share: number;
  verdict: string;
  evidence: string[];
  advice: string | null;
  gain: number;
  layout: Layout | null;
}

export interface Explanation {
  verdict: string | null;
  elapsed: number;
  parts: { cause: string; phrase: string; share: number; basis: string }[];
  findings: Finding[];
  notes: string[];
}

export interface Loop {
  /** Where it is written, which may have been inlined. */
  function: number;
  parent: number;
  /** Of its header, in hexadecimal. */
  address: string;
  file: string | null;
  line: number;
  vectorBits: number;
  trips: number | null;
}

/** `depth` counts the inlined calls that lead to it. Its cost is that of its `locations`. */
export type SourceLine = [number: number, text: string | null, depth: number, file: number, locations: number[]];
/** `line` and `target` are indexes in the listing, or -1. */
export type Instruction = [address: string, text: string, remark: string, line: number, target: number, locations: number[]];

export interface Listing {
  function: number;
  lines: SourceLine[];
  instructions: Instruction[];
  warnings: string[];
}

export interface Wait {
  kind: number;
  object: string;
  /** 0 for the waits for a core, which are all one row. */
  function: number;
  line: number;
  idle: boolean;
}

export interface Lock {
  name: string;
  kind: string;
  /** Exact totals of the whole recording, where they were counted. */
  wait: number;
  waits: number | null;
  longest: number | null;
}

/** What a slow frame or task did beyond a median one, in the mean. `wait` indexes `waitKinds`. */
export interface ExtraWork {
  function: number;
  wait: number;
  object: string;
  elsewhere: boolean;
  slow: number;
  median: number;
}

export interface Slowest {
  type: string;
  name: string;
  count: number;
  slow: number;
  median: number;
  extra: ExtraWork[];
}

export interface Change {
  name: string;
  label: number;
  /** Such as "now inlined". */
  remark: string | null;
  base: number;
  new: number;
  /** In percent of `base`. */
  change: number | null;
  low: number | null;
  high: number | null;
  significant: boolean;
  verdict: string;
}

export interface Side {
  /** The label of its runs, in a sweep. */
  variant: string | null;
  files: string[];
}

export interface Comparison {
  base: Side;
  new: Side;
  metric: string;
  verdict: string[];
  warnings: string[];
  whole: Change;
  elapsed: Change | null;
  rows: Change[];
  /** Both sides' calls, matched by name, parents first. `name` and `label` index `texts`, and `row` is in `rows` or -1. */
  tree: [parent: number, name: number, label: number, row: number, base: number, next: number][];
}

export interface Payload {
  version: number;
  dwell: string;
  files: string[];
  /** The options of `dwell view` that chose what the page holds, by name. A flag has "". */
  options: Partial<Record<string, string>>;
  metric: string;
  texts: string[];
  metrics: Metric[];
  ratios: RatioRule[];
  waitKinds: string[];
  runs: Run[];
  processes: Process[];
  threads: Thread[];
  summary: Summary;
  explanation: Explanation;
  loops: (Loop | null)[];
  listings: Listing[];
  waits: (Wait | null)[];
  locks: Lock[];
  slowest: Slowest[];
  /** How many there were, of which `tables.wakeups` may hold only some. */
  wakeupCount: number;
  comparisons: Comparison[];
  tables: Tables;
}
