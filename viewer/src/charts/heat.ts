/** A heat map with named rows and columns. */
import type { Child } from "../ui/dom";
import { tipOf } from "../ui/tooltip";
import { Chart } from "./chart";
import { inkOn, isDark, themeColour, tint } from "./palette";

const ROW = 25;
const TOP = 22;
const RIGHT = 76;

export interface HeatRow {
  name: string;
  values: number[];
  /** Stands to the right of the cells. */
  remark: string;
  chosen: boolean;
  activate: () => void;
}

export interface HeatSpec {
  rows: HeatRow[];
  columns: string[];
  remarkTitle: string;
  remarkTip: string;
  valueText: (value: number) => string;
  tip: (row: number, column: number) => Child;
}

export function heatChart({ rows, columns, remarkTitle, remarkTip, valueText, tip }: HeatSpec): Chart {
  const most = rows.reduce((largest, { values }) => values.reduce((a, b) => Math.max(a, b), largest), 0);
  return new Chart("Heat map", (width) => ({
    height: TOP + rows.length * ROW,
    paint(painter, spots) {
      const left = Math.min(260, width / 4);
      const pitch = (width - left - RIGHT) / columns.length;
      const gap = pitch > 24 ? 2 : pitch > 5 ? 1 : 0;
      const small = { colour: themeColour("muted"), size: 11 };
      const every = Math.ceil(70 / pitch);
      for (let column = 0; column + every <= columns.length; column += every) {
        const [x, align] = every > 1 ? ([0, "start"] as const) : ([pitch / 2, "middle"] as const);
        painter.text(columns[column], left + column * pitch + x, 9, { ...small, align, fit: pitch * every - 8 });
      }
      painter.text(remarkTitle, width, 9, { ...small, align: "end" });
      spots.push({ x: width - RIGHT, y: 0, width: RIGHT, height: TOP + rows.length * ROW, plain: true, tip: () => remarkTip });
      for (const [row, { name, values, remark, chosen, activate }] of rows.entries()) {
        const [y, middle] = [TOP + row * ROW, TOP + (row + 0.5) * ROW - 1];
        const label = { x: 0, y, width: left - 6, height: ROW - 2 };
        if (chosen) painter.box(label, themeColour("accent-soft"), 4);
        painter.text(name, 8, middle, { colour: themeColour(chosen ? "accent" : "text"), fit: left - 20 });
        painter.text(remark, width, middle, { colour: themeColour("text"), align: "end" });
        spots.push({ ...label, tip: () => tipOf(name, [], "Click to see it as bars"), activate });
        for (const [column, value] of values.entries()) {
          const box = { x: left + column * pitch, y, width: pitch - gap, height: ROW - 2 };
          const heat = value > 0 ? 0.1 + 0.9 * (value / most) : 0;
          const fill = heat ? tint("red", heat * (isDark() ? 1 : 0.8)) : themeColour("sunken");
          painter.box(box, fill, 3);
          if (heat && pitch > 60) painter.text(valueText(value), box.x + pitch / 2, middle, { ...small, colour: inkOn(fill), align: "middle" });
          spots.push({ ...box, tip: () => tip(row, column), activate });
        }
      }
    },
  }));
}
