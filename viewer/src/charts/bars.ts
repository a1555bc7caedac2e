/** Charts of plain bars: one divided bar, and a row of columns. */
import type { Child } from "../ui/dom";
import { roundStep } from "../ui/format";
import { Chart } from "./chart";
import { fitted } from "./painter";
import { inkOn, themeColour } from "./palette";

export interface Bar {
  value: number;
  label: string;
  colour: string;
  tip: () => Child;
  activate?: () => void;
}

/** One bar, divided among its parts. */
export function dividedBar(name: string, parts: Bar[]): Chart {
  const height = 30;
  const whole = parts.reduce((sum, { value }) => sum + value, 0);
  return new Chart(name, (width) => ({
    height,
    paint(painter, spots) {
      let x = 0;
      for (const part of parts) {
        const length = (part.value / whole) * (width + 2);
        const box = { x, y: 0, width: Math.max(length - 2, 1), height };
        painter.box(box, part.colour, 5);
        const style = { colour: inkOn(part.colour), bold: true, fit: length - 16 };
        const share = `${Math.round((100 * part.value) / whole)}%`;
        const label = [`${part.label} ${share}`, share].find((text) => fitted(text, style) === text);
        if (label) painter.text(label, x + 9, height / 2, style);
        spots.push({ ...box, tip: part.tip, activate: part.activate });
        x += length;
      }
    },
  }));
}

export interface ColumnChartSpec {
  name: string;
  bars: Bar[];
  height: number;
  /** Writes a value of the upright axis, whose lines are `step` apart. */
  valueText: (value: number, step: number) => string;
  leastStep?: number;
  /** The room that a label below needs. */
  labelWidth: number;
  /** Upright lines, placed in bars from the left edge. */
  guides?: { at: number; label: string }[];
}

export function columnChart({ name, bars, height, valueText, leastStep = 0, labelWidth, guides = [] }: ColumnChartSpec): Chart {
  const [left, top, bottom] = [58, guides.length > 0 ? 24 : 8, height - 22];
  const most = bars.reduce((largest, { value }) => Math.max(largest, value), 0) || 1;
  const step = Math.max(roundStep(most, (bottom - top) / 36), leastStep);
  const lines = Math.ceil(most / step - 1e-9);
  const yOf = (value: number): number => bottom - (value / (lines * step)) * (bottom - top);
  return new Chart(name, (width) => ({
    height,
    paint(painter, spots) {
      const small = { colour: themeColour("muted"), size: 11 };
      for (let line = 0; line <= lines; line++) {
        const y = Math.round(yOf(line * step));
        painter.box({ x: left, y, width: width - left, height: 1 }, themeColour("line"));
        painter.text(valueText(line * step, step), left - 8, y, { ...small, align: "end" });
      }
      const pitch = (width - left) / bars.length;
      const thickness = Math.min(pitch > 4 ? pitch - Math.max(1, pitch / 8) : pitch, 96);
      const labelEvery = Math.ceil(labelWidth / pitch);
      for (const [at, bar] of bars.entries()) {
        const x = left + at * pitch;
        const y = bar.value > 0 ? Math.min(yOf(bar.value), bottom - 2) : bottom;
        painter.box({ x: x + (pitch - thickness) / 2, y, width: thickness, height: bottom - y }, bar.colour, 2);
        if (at % labelEvery === 0 && x + pitch / 2 + labelWidth / 3 < width)
          painter.text(bar.label, x + pitch / 2, bottom + 13, { ...small, align: "middle", fit: pitch * labelEvery - 6 });
        spots.push({ x, y: top, width: pitch, height: bottom - top, tip: bar.tip, activate: bar.activate });
      }
      let freeFrom = 0;
      for (const { at, label } of guides) {
        const x = Math.min(Math.round(left + at * pitch), width - 1);
        const flips = x > width - 80;
        if (x < freeFrom) continue;
        painter.box({ x, y: 4, width: 1, height: bottom - 4 }, themeColour("muted"));
        painter.text(label, x + (flips ? -5 : 5), 10, { ...small, colour: themeColour("text"), align: flips ? "end" : "start" });
        freeFrom = x + 7 * label.length;
      }
    },
  }));
}
