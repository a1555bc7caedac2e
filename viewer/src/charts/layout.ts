/** A structure laid over cache lines, as in an array of them, with the used fields lit. */
import { tipOf } from "../ui/tooltip";
import { Chart } from "./chart";
import { fillOf, inkOn, themeColour, tint } from "./palette";

const LINE_BYTES = 64;
const ROW = 27;
const LEFT = 44;
const TOP = 16;
const MOST_LINES = 8;

/** The `data` of a row of `dwell explain`. */
export interface Layout {
  type: string;
  size: number;
  used_bytes: number | null;
  layout: { name: string; type: string; offset: number; size: number; use: string }[];
}

const USES = new Map([
  ["used", { text: "used", hue: "red" }],
  ["loaded", { text: "loaded into a vector", hue: "orange" }],
  ["copied", { text: "only copied", hue: "sky" }],
]);

export function useStyle(use: string): [text: string, colour: string] {
  const style = USES.get(use);
  return style ? [style.text, fillOf(style.hue, use === "used" ? 1 : 0)] : ["not seen in use", tint("faint", 0.7)];
}

/** A small structure is repeated until its pattern does. Of a large one, lit lines come first. */
function linesShown({ size, layout: fields }: Layout): number[] {
  let count = Math.ceil(size / LINE_BYTES);
  while (count < 4 && (count * LINE_BYTES) % size !== 0) count++;
  if (count <= MOST_LINES) return Array.from({ length: count }, (_, line) => line);
  const lit = fields.filter(({ use }) => use === "used").map(({ offset }) => Math.floor(offset / LINE_BYTES));
  return [...new Set([...lit, 0, 1, count - 1])].slice(0, MOST_LINES).sort((a, b) => a - b);
}

export function layoutChart(layout: Layout): Chart {
  const lines = linesShown(layout);
  return new Chart("Structure over cache lines", (width) => ({
    height: TOP + lines.length * ROW,
    paint(painter, spots) {
      const perByte = (width - LEFT) / LINE_BYTES;
      const small = { colour: themeColour("muted"), size: 10 };
      for (let byte = 0; byte < LINE_BYTES; byte += 8) painter.text(String(byte), LEFT + byte * perByte, 6, small);
      for (const [row, line] of lines.entries()) {
        const [start, y] = [line * LINE_BYTES, TOP + row * ROW];
        painter.text(`line ${line}`, 0, y + ROW / 2 - 1, small);
        for (let base = start - (start % layout.size); base < start + LINE_BYTES; base += layout.size) {
          for (const field of layout.layout) {
            const first = Math.max(base + field.offset - start, 0);
            const bytes = Math.min(base + field.offset + field.size - start, LINE_BYTES) - first;
            if (bytes <= 0) continue;
            const [use, colour] = useStyle(field.use);
            const box = { x: LEFT + first * perByte + 1, y, width: bytes * perByte - 2, height: ROW - 3 };
            const text = { colour: USES.has(field.use) ? inkOn(colour) : themeColour("muted"), size: box.width < 40 ? 10 : 11, bold: field.use === "used" };
            painter.box(box, colour, 3);
            painter.text(field.name, box.x + box.width / 2, y + box.height / 2, { ...text, align: "middle", fit: box.width - 1 });
            const bytesText = `${field.offset} to ${field.offset + field.size - 1}`;
            spots.push({ ...box, tip: () => tipOf(`${field.type} ${field.name}`, [["Bytes", bytesText], ["In this loop", use]]) });
          }
          const edge = { x: LEFT + (base - start) * perByte - 1, y: y - 1, width: 2, height: ROW - 1 };
          if (base >= start) painter.box(edge, themeColour("text"));
        }
      }
    },
  }));
}
