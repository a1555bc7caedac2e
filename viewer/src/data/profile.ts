/** The payload, with the indexes that do not depend on any filter. */
import { nameTest } from "./filters";
import { FunctionKind, type Metric, type Payload, type Tables } from "./payload";
import { lookedUp, SampleTree } from "./tree";

/** Marks the calls that lie below another call of the same function. */
function recurringCalls({ calls, functions }: Tables, { ends }: SampleTree): Uint8Array {
  const recurs = new Uint8Array(calls.rows);
  const openUntil = new Int32Array(functions.rows);
  for (let call = 1; call < calls.rows; call++) {
    if (call < openUntil[calls.function[call]]) recurs[call] = 1;
    else openUntil[calls.function[call]] = ends[call];
  }
  return recurs;
}

/** For rows that are sorted by thread: those of thread T are from starts[T] to starts[T + 1]. */
function threadStarts(thread: Int32Array, threadCount: number): Int32Array {
  const starts = new Int32Array(threadCount + 1);
  for (let id = 1; id <= threadCount; id++)
    starts[id] = firstWhere(starts[id - 1], thread.length, (row) => thread[row] >= id);
  return starts;
}

/** Binary search for the first row that passes, or `end`. */
export function firstWhere(start: number, end: number, passes: (row: number) => boolean): number {
  while (start < end) {
    const middle = (start + end) >>> 1;
    if (passes(middle)) end = middle;
    else start = middle + 1;
  }
  return start;
}

export class Profile {
  readonly tables: Tables;
  readonly callTree: SampleTree;
  readonly recurs: Uint8Array;
  /** By function: 0 where it was only ever seen inlined. */
  readonly hasOwnCode: Uint8Array;
  /** Each sample's leaf. */
  readonly sampleCalls: Int32Array;
  readonly sampleFunctions: Int32Array;
  readonly sampleTimes: Float64Array;
  readonly sampleStarts: Int32Array;
  readonly spanStarts: Int32Array;
  /** The ids of the threads that the page holds. */
  readonly threadIds: number[];
  /** The stretch in which anything happened, in whole microseconds. */
  readonly start: number;
  readonly end: number;
  private builtStackTree: SampleTree | undefined;

  constructor(readonly payload: Payload) {
    const { calls, stacks, samples, spans } = (this.tables = payload.tables);
    this.sampleCalls = lookedUp(stacks.call, samples.stack);
    this.sampleFunctions = lookedUp(calls.function, this.sampleCalls);
    this.callTree = new SampleTree(calls.parent, this.sampleCalls);
    this.recurs = recurringCalls(this.tables, this.callTree);
    this.hasOwnCode = new Uint8Array(this.tables.functions.rows).fill(1);
    for (const own of [0, 1]) for (let call = 1; call < calls.rows; call++) if (calls.inlined[call] !== own) this.hasOwnCode[calls.function[call]] = own;
    this.sampleTimes = new Float64Array(samples.rows);
    this.sampleStarts = threadStarts(samples.thread, payload.threads.length);
    this.spanStarts = threadStarts(spans.thread, payload.threads.length);
    this.threadIds = payload.threads.flatMap(({ kept }, id) => (kept ? [id] : []));

    let [start, end] = [Infinity, 0];
    const { wait } = this.tables.measures;
    for (let row = 0; row < samples.rows; row++) {
      const time = (this.sampleTimes[row] = samples.timeUs[row] * 1000 + samples.extraNs[row]);
      start = Math.min(start, time);
      end = Math.max(end, time + (wait[samples.measure[row]] ? samples.weight[row] : 1));
    }
    const { time, frame, task, slowest } = payload.options;
    const wholeRun = (time ?? frame ?? task ?? slowest) === undefined || samples.rows === 0;
    for (let row = 0; wholeRun && row < spans.rows; row++)
      end = Math.max(end, (spans.startUs[row] + spans.lengthUs[row]) * 1000);
    this.start = wholeRun ? 0 : Math.floor(start / 1000) * 1000;
    this.end = Math.max(Math.ceil(end / 1000) * 1000, this.start + 1000);
  }

  get stackTree(): SampleTree {
    return (this.builtStackTree ??= new SampleTree(this.tables.stacks.parent, this.tables.samples.stack));
  }

  /** Which functions a focus or ignore pattern stands for, by the rules of src/query/select/function_choice.h. */
  functionTest(pattern: string): (name: string, shortName: string) => boolean {
    const isShown = (name: string, shortName: string): boolean => name === pattern && name !== shortName;
    for (let id = 1; id < this.tables.functions.rows; id++) if (isShown(this.functionName(id), this.shortName(id))) return isShown;
    const [passes, isLong] = [nameTest(pattern), /\\[([]/.test(pattern)];
    return (name, shortName) => passes(shortName) || (isLong && passes(name));
  }

  /** The outermost calls of the functions whose names pass. */
  callsMatching(passes: (name: string, shortName: string) => boolean): number[] {
    const { functions, calls } = this.tables;
    const matches = new Uint8Array(functions.rows);
    for (let id = 1; id < functions.rows; id++) matches[id] = Number(passes(this.functionName(id), this.shortName(id)));
    const [found, { ends }, { function: ids, rows }] = [[] as number[], this.callTree, calls];
    for (let call = 1; call < rows; call++) {
      if (!matches[ids[call]]) continue;
      found.push(call);
      call = ends[call] - 1;
    }
    return found;
  }

  metric(name: string): Metric | undefined {
    return this.payload.metrics.find((metric) => metric.name === name);
  }

  functionName(id: number): string {
    return id === 0 ? "[hidden]" : this.payload.texts[this.tables.functions.name[id]];
  }

  /** Without the parameters or the file that tell it from its namesakes. */
  shortName(id: number): string {
    return this.payload.texts[this.tables.functions.shortName[id]];
  }

  /** The name without as much of its template arguments as it takes to fit a line. */
  functionLabel(id: number): string {
    return id === 0 ? this.functionName(0) : this.payload.texts[this.tables.functions.label[id]];
  }

  moduleName(id: number): string {
    return this.payload.texts[this.tables.functions.module[id]];
  }

  functionKind(id: number): number {
    return id === 0 ? FunctionKind.Marker : this.tables.functions.kind[id];
  }

  isCode(id: number): boolean {
    return this.functionKind(id) <= FunctionKind.Kernel;
  }

  threadName(id: number): string {
    const { name, tid } = this.payload.threads[id];
    return `${name || "thread"} ${tid}`;
  }

  processName(id: number): string {
    const { name, pid } = this.payload.processes[id];
    return `${name || "process"} ${pid}`;
  }

  runName(id: number): string {
    const { rank, label } = this.payload.runs[id];
    return rank !== null ? `rank ${rank}` : label ? `${label}, run ${id}` : `run ${id}`;
  }

  /** The page's threads, by their process or their run. */
  threadsBy(owner: "process" | "run", ids = this.threadIds): Map<number, number[]> {
    const groups = new Map<number, number[]>();
    for (const id of ids) {
      const key = this.payload.threads[id][owner];
      const group = groups.get(key) ?? [];
      group.push(id);
      groups.set(key, group);
    }
    return groups;
  }
}
