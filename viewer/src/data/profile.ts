/** The names of what was recorded. Every figure comes from the engine. */

import type { About, FunctionKind, Manifest, Metric } from "../engine/plots";
import { labelsOf } from "../ui/names";
import { escapePattern } from "./filters";

export class Profile {
  readonly threadIds: number[];
  /** Those that the page holds. */
  readonly runs: About["runs"];
  readonly hasTimes: boolean;
  readonly hasScript: boolean;
  /** The labels of a sweep's variants. */
  readonly variants: string[];
  private readonly ids = new Map<string, number>();
  private readonly threadOfTid = new Map<string, number>();
  private readonly labels: Map<string, string>;

  constructor(
    readonly manifest: Manifest,
    readonly about: About,
  ) {
    this.threadIds = [...about.threads.keys()].slice(1);
    this.runs = about.runs.filter(({ isHeld }) => isHeld);
    this.hasTimes = this.runs.length > 0 && this.runs.every(({ hasTimes }) => hasTimes);
    this.hasScript = about.functions.some(([, , , , , isScript]) => isScript);
    this.variants = [...new Set(this.runs.map(({ label }) => label))].filter(Boolean);
    for (const [id, [name]] of about.functions.entries()) if (!this.ids.has(name)) this.ids.set(name, id);
    for (const [id, { run, tid }] of about.threads.entries()) this.threadOfTid.set(`${run} ${tid}`, id);
    this.labels = labelsOf([...this.ids.keys()]);
  }

  metric(name: string): Metric | undefined {
    return this.about.metrics.find((metric) => metric.name === name);
  }

  /** 0 for a name that is no function's. The C library and the kernel may each have one of a name. */
  functionId(name: string, module?: string): number {
    const id = this.ids.get(name) ?? 0;
    if (module === undefined || this.moduleName(id) === module) return id;
    return Math.max(this.about.functions.findIndex((each) => each[0] === name && each[1] === module), 0);
  }

  functionName(id: number): string {
    return this.about.functions[id][0];
  }

  /** As much of the name as fits a line. */
  label(name: string): string {
    return this.labels.get(name) ?? name;
  }

  moduleName(id: number): string {
    return this.about.functions[id][1];
  }

  /** What it is coloured by: its module, but a script has one for each file. Empty for a marker. */
  family(id: number): string {
    const [, module, kind, , , isScript] = this.about.functions[id];
    return kind === "marker" ? "" : !isScript ? module : kind === "program" ? "script" : "script's libraries";
  }

  functionKind(name: string): FunctionKind {
    return this.about.functions[this.functionId(name)][2];
  }

  /** It has lines, and no machine code. */
  isScript(name: string): boolean {
    return this.about.functions[this.functionId(name)][5];
  }

  isCode(name: string): boolean {
    return this.functionKind(name) !== "marker";
  }

  /** What --focus takes for this function and no other. */
  exactPattern(name: string): string {
    return this.about.functions[this.functionId(name)][3] ? `^${escapePattern(name)}$` : name;
  }

  threadId(run: number, tid: number): number {
    return this.threadOfTid.get(`${run} ${tid}`) ?? 0;
  }

  /** A thread that has no name of its own goes by its process's label, such as "cc1 parser.c". */
  threadName(id: number): string {
    const { name, tid, process } = this.about.threads[id];
    const owner = this.about.processes[process];
    return `${(name === owner.name ? owner.label : name) || "thread"} ${tid}`;
  }

  processName(id: number): string {
    const { label, pid } = this.about.processes[id];
    return `${label || "process"} ${pid}`;
  }

  runName(id: number): string {
    const { rank, label } = this.about.runs[id];
    return rank !== null ? `rank ${rank}` : label ? `${label}, run ${id}` : `run ${id}`;
  }

  threadsBy(owner: "process" | "run", ids = this.threadIds): Map<number, number[]> {
    const groups = new Map<number, number[]>();
    for (const id of ids) {
      const key = this.about.threads[id][owner];
      const group = groups.get(key) ?? [];
      group.push(id);
      groups.set(key, group);
    }
    return groups;
  }
}
