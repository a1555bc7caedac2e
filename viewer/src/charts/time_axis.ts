/** Time across a chart: its scale, its labels, and dragging to choose a range. */
import { timeText } from "../data/filters";
import type { Context } from "../shell/screen";
import { div } from "../ui/dom";
import { instant, roundStep } from "../ui/format";
import type { Chart } from "./chart";
import type { Painter } from "./painter";
import { themeColour } from "./palette";

const LEAST_DRAG = 4;

export class TimeScale {
  constructor(
    readonly from: number,
    readonly to: number,
    readonly left: number,
    readonly width: number,
  ) {}

  /** Times outside the scale lie at its edges. */
  x(time: number): number {
    return this.left + Math.min(Math.max((time - this.from) / (this.to - this.from), 0), 1) * this.width;
  }

  time(x: number): number {
    return this.from + Math.min(Math.max((x - this.left) / this.width, 0), 1) * (this.to - this.from);
  }

  /** Labels at `y`, beside grid lines that run down to `bottom`. */
  paint(painter: Painter, y: number, bottom: number): void {
    const step = Math.max(1, roundStep(this.to - this.from, this.width / 90));
    const first = Math.ceil(this.from / step) * step;
    for (let tick = 0; tick < 100 && first + tick * step < this.to; tick++) {
      const time = first + tick * step;
      const x = Math.round(this.x(time));
      painter.box({ x, y: y - 8, width: 1, height: bottom - y + 8 }, themeColour("line"));
      if (x < this.left + this.width - 50) painter.text(instant(time, step), x + 5, y, { colour: themeColour("muted"), size: 10 });
    }
  }
}

function chooseRange({ profile: { about, manifest }, go }: Context, from: number, to: number): void {
  go({ time: from <= about.start && to >= about.end ? "" : timeText(Math.max(from, about.start), Math.min(to, about.end), manifest.timeStep) });
}

/** Scales the chosen range about its middle, and moves it by a part of its length. */
export function moveWindow(context: Context, [from, to]: [number, number], scale: number, shift: number): void {
  const length = (to - from) * scale;
  const start = (from + to - length) / 2 + shift * length;
  const inside = Math.max(Math.min(start, context.profile.about.end - length), context.profile.about.start);
  chooseRange(context, inside, inside + length);
}

export function dragToChoose(context: Context, chart: Chart, scaleFor: (width: number) => TimeScale): void {
  const host = chart.element;
  host.classList.add("brushable");
  host.addEventListener("pointerdown", (down) => {
    const scale = scaleFor(chart.width);
    const xOf = (event: MouseEvent): number => event.clientX - host.getBoundingClientRect().left;
    if (down.button !== 0 || xOf(down) < scale.left) return;
    const brush = div("brush");
    const dragging = new AbortController();
    const { signal } = dragging;
    const rangeTo = (event: MouseEvent): number[] => [xOf(down), xOf(event)].map((x) => scale.time(x)).sort((a, b) => a - b);
    const move = (event: MouseEvent): void => {
      if (Math.abs(event.clientX - down.clientX) < LEAST_DRAG) return;
      const [left, right] = rangeTo(event).map((time) => scale.x(time));
      brush.style.cssText = `left:${left}px;width:${right - left}px`;
      host.append(brush);
    };
    const end = (event: PointerEvent): void => {
      const dragged = brush.isConnected && event.type === "pointerup";
      const [from, to] = rangeTo(event);
      dragging.abort();
      brush.remove();
      if (dragged && from < to) chooseRange(context, from, to);
    };
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", end, { signal });
    addEventListener("pointercancel", end, { signal });
  });
}
