/** The one set of filters, as texts in the syntax of the options of the same names. */

export const NO_FILTERS = {
  time: "",
  /** Indexes among the profile's threads, such as "1-4,7". */
  threads: "",
  frame: "",
  task: "",
  slowest: "",
  focus: "",
  ignore: "",
  hide: "",
  "no-inline": "",
};

export type Filters = typeof NO_FILTERS;

export const FILTER_NAMES = Object.keys(NO_FILTERS) as (keyof Filters)[];

/** Both ends are multiples of `step`, so that the page and the command cut between the same samples. */
export function timeText(from: number, to: number, step: number): string {
  const unit = Math.max(step, 1000);
  const [first, last] = [Math.floor(from / unit), Math.ceil(to / unit)];
  return [first, Math.max(last, first + 1)].map((end) => (end * unit) / 1e9).join("..");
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

export function escapePattern(name: string): string {
  return name.replace(/[\\^$.*+?()[{|]/g, "\\$&");
}
