/** The command line that the filters stand for. The engine is asked with these very words. */

import { FILTER_NAMES, listTest, listText } from "../data/filters";
import type { Profile } from "../data/profile";
import type { State } from "./state";

/** By name. A flag is true, and one that is empty or false is left out. */
export type Options = Partial<Record<string, string | boolean>>;

export function selectedThreads({ threadIds }: Profile, { threads }: State): number[] {
  return threads ? threadIds.filter(listTest(threads)) : threadIds;
}

/** In the fewest words: whole runs, whole processes, or else threads. */
export function threadOptions(profile: Profile, ids: number[]): Options {
  const { threads, processes } = profile.about;
  if (ids.length === profile.threadIds.length) return {};
  if (ids.length === 0) return { thread: "none" };
  const wholeOwners = (owner: "process" | "run"): number[] | null => {
    const [all, chosen] = [profile.threadsBy(owner), profile.threadsBy(owner, ids)];
    return [...chosen].every(([key, members]) => all.get(key)?.length === members.length) ? [...chosen.keys()] : null;
  };
  const run = profile.threadsBy("run").size > 1 ? { run: listText(ids.map((id) => threads[id].run)) } : {};
  if (wholeOwners("run")) return run;
  const whole = wholeOwners("process");
  return whole ? { ...run, process: listText(whole.map((id) => processes[id].pid)) } : { ...run, thread: listText(ids.map((id) => threads[id].tid)) };
}

/** How the files were read. */
export function importOptions({ manifest: { options } }: Profile): Options {
  return { symbols: options.symbols, sysroot: options.sysroot, interpreter: options.interpreter !== undefined };
}

export function filterOptions(profile: Profile, state: State): Options {
  const plain = FILTER_NAMES.filter((name) => name !== "threads").map((name) => [name, state[name]] as const);
  return { ...threadOptions(profile, selectedThreads(profile, state)), ...Object.fromEntries(plain), "no-inline": state["no-inline"] !== "", ...importOptions(profile) };
}

export function commandWords(words: string[], options: Options, operands: string[]): string[] {
  const flags = Object.entries(options).flatMap(([name, value]) => (value === true ? [`--${name}`] : value ? [`--${name}`, value] : []));
  return [...words, ...flags, ...(operands.some((word) => /^-./.test(word)) ? ["--"] : []), ...operands];
}

/** The options with which the page was made, where it holds only a part of the profile. */
export function selectionWords({ manifest }: Profile): string[] {
  return manifest.only.flatMap((word) => [`--${word.slice(0, word.indexOf("="))}`, word.slice(word.indexOf("=") + 1)]);
}

/** For a POSIX shell. Control characters are spelt out, so that pasting them runs nothing. */
export function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const spelt = (letter: string): string => `'$'\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/\p{Cc}/gu, spelt)}'`;
}

export function commandLine(words: string[]): string {
  return ["dwell", ...words].map(quoted).join(" ");
}
