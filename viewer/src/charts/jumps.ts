/** Arrows for a listing's jumps, as one short text for each instruction. */

const LANES = 6;
const CROSSED: Partial<Record<string, string>> = { " ": "─", "│": "┼", "╭": "┬", "╰": "┴" };

/** `targets` holds the index that each instruction jumps to, or -1. Short jumps take the inner lanes. */
export function jumpArrows(targets: number[]): string[] {
  const grid = targets.map(() => new Array<string>(LANES + 1).fill(" "));
  const jumps = targets.flatMap((to, from) => (to >= 0 && to !== from ? [{ from, to }] : []));
  const taken = Array.from({ length: LANES }, () => new Uint8Array(targets.length));
  let outermost = LANES;
  for (const { from, to } of jumps.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const [top, bottom] = [Math.min(from, to), Math.max(from, to)];
    let lane = LANES - 1;
    while (lane >= 0 && taken[lane].subarray(top, bottom + 1).includes(1)) lane--;
    if (lane < 0) continue;
    outermost = Math.min(outermost, lane);
    taken[lane].fill(1, top, bottom + 1);
    for (let row = top + 1; row < bottom; row++) grid[row][lane] = "│";
    for (const [row, corner] of [[top, "╭"], [bottom, "╰"]] as const) {
      grid[row][lane] = corner;
      for (let column = lane + 1; column <= LANES; column++) grid[row][column] = CROSSED[grid[row][column]] ?? grid[row][column];
    }
    grid[to][LANES] = "▸";
  }
  return grid.map((row) => `${row.slice(outermost).join("")} `);
}
