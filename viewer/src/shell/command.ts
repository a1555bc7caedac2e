/** The dwell command that selects what the page shows. */
import { listText, parseTime, timeText } from "../data/filters";
import type { Context } from "./screen";

type Options = Partial<Record<string, string>>;

/** In the fewest words: whole runs, whole processes, or else threads. */
function threadOptions({ profile, selection }: Context): Options {
  const { threads, processes } = profile.payload;
  const ids = selection.threadIds;
  if (ids.length === profile.threadIds.length) return {};
  const wholeOwners = (owner: "process" | "run"): number[] | null => {
    const [all, chosen] = [profile.threadsBy(owner), profile.threadsBy(owner, ids)];
    return [...chosen].every(([key, members]) => all.get(key)?.length === members.length) ? [...chosen.keys()] : null;
  };
  const run = profile.threadsBy("run").size > 1 ? { run: listText(ids.map((id) => threads[id].run)) } : {};
  if (wholeOwners("run")) return run;
  const whole = wholeOwners("process");
  return whole
    ? { ...run, process: listText(whole.map((id) => processes[id].pid)) }
    : { ...run, thread: listText(ids.map((id) => threads[id].tid)) };
}

function filterOptions(context: Context): Options {
  const { state, selection } = context;
  const time = parseTime(state.time);
  const { marks } = selection;
  const chosen = {
    time: time && timeText(...time),
    ...(marks && { [marks.type]: state[marks.type], slowest: state.slowest }),
    focus: state.focus,
    ignore: state.ignore,
  };
  const given = Object.entries(chosen).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return { ...threadOptions(context), ...Object.fromEntries(given) };
}

/** `words` and then the filters, `operands` and the files. Some views have a metric of their own. */
export function commandFor(context: Context, words: string[], withMetric = true, operands: string[] = []): string[] {
  const { payload } = context.profile;
  const metric = withMetric && (context.metric.name !== "cpu" || payload.metric !== "cpu");
  const options = { ...(metric && { metric: context.metric.name }), ...payload.options, ...filterOptions(context) };
  const flags = Object.entries(options).flatMap(([name, value]) => (value ? [`--${name}`, value] : [`--${name}`]));
  const rest = [...operands, ...payload.files];
  return [...words, ...flags, ...(rest.some((word) => /^-./.test(word)) ? ["--"] : []), ...rest];
}

/** For a POSIX shell. Control characters are spelt out, so that pasting them runs nothing. */
function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  const spelt = (letter: string): string => `'$'\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/\p{Cc}/gu, spelt)}'`;
}

export function commandLine(words: string[]): string {
  return ["dwell", ...words].map(quoted).join(" ");
}
