/** Numbers as people read them. */

export type Unit = "nanoseconds" | "count" | "bytes";

const DURATIONS: [number, string][] = [[1e9, " s"], [1e6, " ms"], [1e3, " µs"], [1, " ns"]];
const COUNTS: [number, string][] = [[1e12, " T"], [1e9, " G"], [1e6, " M"]];
const SIZES: [number, string][] = [[1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]];
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

function scaled(value: number, steps: [number, string][]): string {
  const step = steps.find(([size]) => Math.abs(value) >= size * 0.9995);
  if (!step) return whole(value);
  const shown = value / step[0];
  const size = Math.abs(shown);
  return shown.toFixed(step[0] === 1 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2) + step[1];
}

export function whole(value: number): string {
  return WHOLE.format(value);
}

export function duration(nanoseconds: number): string {
  return scaled(nanoseconds, DURATIONS);
}

export function amount(value: number, unit: Unit): string {
  return scaled(value, { nanoseconds: DURATIONS, count: COUNTS, bytes: SIZES }[unit]);
}

export function ratio(part: number, total: number): number {
  return total > 0 ? part / total : 0;
}

export function percent(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

export function signed(text: string, value: number): string {
  return value > 0 ? `+${text}` : text.replace("-", "−");
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A step of 1, 2 or 5 times a power of ten that cuts `length` into at most `parts`. */
export function roundStep(length: number, parts: number): number {
  const rough = Math.max(length, 1e-9) / Math.max(parts, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
}

/** A time on an axis, with just the digits that tell it from the next, `step` away. */
export function instant(nanoseconds: number, step: number): string {
  if (nanoseconds === 0) return "0";
  const [size, suffix] = DURATIONS.find(([unit]) => Math.max(nanoseconds, step) >= unit) ?? [1, " ns"];
  const digits = Math.max(0, Math.min(9, Math.ceil(Math.log10(size / step) - 1e-9)));
  return (nanoseconds / size).toFixed(digits) + suffix;
}
