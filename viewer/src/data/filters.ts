/** The one set of filters, as texts in the syntax of the options of the same names. */

export const NO_FILTERS = {
  time: "",
  /** Indexes in the payload, such as "1-4,7". */
  threads: "",
  frame: "",
  task: "",
  slowest: "",
  focus: "",
  ignore: "",
};

export type Filters = typeof NO_FILTERS;

export const FILTER_NAMES = Object.keys(NO_FILTERS) as (keyof Filters)[];

/** Times are whole microseconds, since the payload may keep no more of a sample's time. */
export function timeText(from: number, to: number): string {
  const [first, last] = [Math.floor(from / 1000), Math.ceil(to / 1000)];
  return `${first / 1e6}..${Math.max(last, first + 1) / 1e6}`;
}

export function parseTime(text: string): [number, number] | null {
  const ends = text.split("..").map((seconds) => Math.round(Number(seconds) * 1e6) * 1000);
  return ends.length === 2 && ends[0] >= 0 && ends[0] < ends[1] ? [ends[0], ends[1]] : null;
}

export function listText(numbers: number[]): string {
  const ranges: [number, number][] = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

export function listTest(text: string): (number: number) => boolean {
  const ranges = text.split(",").map((part) => part.split("-").map(Number));
  return (number) => ranges.some((range) => range[0] <= number && number <= range[range.length - 1]);
}

/** A whole name or a regular expression, as on the command line. */
export function nameTest(pattern: string, flags = ""): (name: string) => boolean {
  try {
    const expression = new RegExp(pattern, flags);
    return (name) => name === pattern || expression.test(name);
  } catch {
    return (name) => name === pattern;
  }
}

/** What a search box finds: any part of a name, in either case, or a regular expression. */
export function searchTest(text: string): (name: string) => boolean {
  const matches = nameTest(text, "i");
  const part = text.toLowerCase();
  return (name) => name.toLowerCase().includes(part) || matches(name);
}

export function exactPattern(name: string): string {
  return `^${name.replace(/[\\^$.*+?()[{|]/g, "\\$&")}$`;
}
