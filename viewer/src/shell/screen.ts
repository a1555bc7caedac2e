/** What a screen is given, and how it asks the engine. */

import { FILTER_NAMES } from "../data/filters";
import type { Profile } from "../data/profile";
import type { Engine } from "../engine/client";
import type { Metric, Plots } from "../engine/plots";
import { type PackedResult, type Result, unpackResult } from "../engine/result";
import type { Child } from "../ui/dom";
import type { IconName } from "../ui/icons";
import { commandWords, filterOptions, importOptions, type Options, selectedThreads, selectionWords } from "./command";
import type { State } from "./state";

export interface Navigation {
  /** Changes the state and redraws. Back undoes it. */
  go: (change: Partial<State>) => void;
  /** The same without a step in the history, for changes as small as a typed letter. */
  adjust: (change: Partial<State>) => void;
}

const FIRST_ROWS = 120;

/** They add up the selected samples, and look at no others. */
function onlySums([command, option, view, ...rest]: string[]): boolean {
  // The moment of a peak depends on all that is held.
  if ([view, ...rest].some((word) => word === "peak" || word === "resident")) return false;
  return command === "annotate" || (command === "report" && (option !== "--view" || ["tree", "callers", "loops"].includes(view)));
}

export class Context implements Navigation {
  readonly metric: Metric;
  readonly threadIds: number[];
  /** By the filters. */
  readonly filtered: boolean;
  /** By those, or by the options with which the page was made. */
  readonly narrowed: boolean;
  readonly go: Navigation["go"];
  readonly adjust: Navigation["adjust"];
  /** The commands that print what the screen shows, for its foot. */
  readonly commands: string[][] = [];
  /** Set once another state is drawn, whereupon its questions are no longer put. */
  isStale = false;
  private readonly filters: Options;

  constructor(
    private readonly engine: Engine,
    readonly profile: Profile,
    readonly state: State,
    { go, adjust }: Navigation,
  ) {
    this.metric = profile.metric(state.metric) ?? profile.metric(profile.about.metric) ?? profile.about.metrics[0];
    this.threadIds = selectedThreads(profile, state);
    this.filtered = FILTER_NAMES.some((name) => name !== "no-inline" && state[name]);
    this.narrowed = this.filtered || !profile.about.has.wholeRun;
    this.filters = filterOptions(profile, state);
    [this.go, this.adjust] = [go, adjust];
  }

  /** For the questions whose answer depends on the metric. */
  get metricOption(): Options {
    return { metric: this.metric.name !== this.profile.about.metric && this.metric.name };
  }

  /** `words`, the filters as `options` change them, `operands` and the files. */
  command(words: string[], options: Options = {}, operands: string[] = []): string[] {
    return commandWords(words, { ...options, ...this.filters, ...options }, [...operands, ...this.profile.manifest.files]);
  }

  /** The command that prints the same from the whole recording. Where the page holds a part, --only cuts that out again. */
  inTerminal(command: string[]): string[] {
    const [first, ...rest] = command;
    const isSame = this.readyAnswer(command) !== undefined || (!this.filtered && onlySums(command) && !this.profile.manifest.only.some((word) => word.startsWith("hide=")));
    const selection = isSame || (first === "whatif" && !this.profile.about.has.wholeRun) ? selectionWords(this.profile) : this.profile.manifest.only.flatMap((word) => ["--only", word]);
    const split = rest[0] === "--view" ? 2 : 0;
    return [first, ...rest.slice(0, split), ...selection, ...rest.slice(split)];
  }

  private readyAnswer(command: string[]): PackedResult | undefined {
    const { answers, options, files } = this.profile.manifest;
    const made = { "no-inline": options["no-inline"] !== undefined, ...importOptions(this.profile) };
    return answers[Object.keys(answers).find((words) => commandWords(words.split(" "), made, files).join("\0") === command.join("\0")) ?? ""];
  }

  /** Runs a command, and shows it at the foot. */
  run<Row = Record<string, unknown>, Summary = unknown>(command: string[]): Promise<Result<Row, Summary>> {
    this.commands.push(command);
    return this.ask(command);
  }

  /** The same for a table that may have thousands of rows, of which it shows a page. The rest are fetched on demand. */
  async runPaged<Row>(command: string[]): Promise<Result<Row>> {
    // A table that is turned over begins with its last rows.
    if (this.state.sort.startsWith("-") || this.readyAnswer(command)) return this.run(command);
    this.commands.push(command);
    const first = await this.ask<Row>([command[0], "--limit", String(FIRST_ROWS), ...command.slice(1)]);
    return first.rows.length === first.count ? first : { ...first, allRows: async () => (await this.ask<Row>(command)).rows };
  }

  /** Runs a command for something that is not the screen's subject, such as a menu. */
  async ask<Row = Record<string, unknown>, Summary = unknown>(command: string[]): Promise<Result<Row, Summary>> {
    return unpackResult(this.readyAnswer(command) ?? ((await this.engine.ask(command, () => !this.isStale)) as PackedResult)) as Result<Row, Summary>;
  }

  plot<Name extends keyof Plots>(name: Name, options: Options = {}, isWanted = (): boolean => !this.isStale): Promise<Plots[Name]> {
    return this.engine.ask(this.command(["plot", name], options), isWanted) as Promise<Plots[Name]>;
  }
}

export interface Screen {
  id: string;
  title: string;
  icon: IconName;
  key: string;
  /** Without data a screen still opens, and says how to collect some. */
  hasData?: (profile: Profile) => boolean;
  render: (context: Context) => Promise<Child>;
}
