/** Line icons on a grid of 16. */
import { svgElement } from "./dom";

const PATHS = {
  overview: "M2 2.5h5v6H2zM9.5 2.5H14v3.5H9.5zM9.5 8.5H14v5H9.5zM2 11h5v2.5H2z",
  hotspots: "M2 3h12M2 6.3h8.5M2 9.7h5.5M2 13h3",
  flame: "M2 10.5h12v3H2zM2 6.5h8v4H2zM2 2.5h4.5v4H2z",
  source: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9.2 3 6.8 13",
  timeline: "M2 3.5h6M10.5 3.5H14M2 8h2M6.5 8H14M2 12.5h8M12.5 12.5H14",
  waits: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  concurrency: "M3 13.5v-4M6.3 13.5v-8M9.7 13.5v-11M13 13.5v-6",
  frames: "M2 3h12v10H2zM6 3v10M10 3v10",
  balance: "M2.5 2.5h11v11h-11zM2.5 6.2h11M2.5 9.8h11M8 2.5v11",
  graph: "M1.5 6.5h4v3h-4zM10.5 2h4v3h-4zM10.5 11h4v3h-4zM5.5 8H8V3.5h2.5M8 8v4.5h2.5",
  compare: "M5 13.5v-11M2 5.5l3-3 3 3M11 2.5v11M8 10.5l3 3 3-3",
  memory: "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
  stalls: "M1.5 10h3V6h1.5v4h1.5V3h5v7h2",
  whatif: "M2.5 12a6 6 0 1 1 11 0M8 9.5l3-4",
  theme: "M8 2a6 6 0 1 0 6 6.5A4.7 4.7 0 0 1 8 2z",
  help: "M5.7 5.8A2.3 2.3 0 1 1 8 8.3v1.2M8 12.3v.1",
  save: "M8 2.5v7.5M5 7l3 3 3-3M3 13h10",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  expand: "M6 4l4 4-4 4",
  loop: "M13 8a5 5 0 1 1-1.6-3.7M12 1.7v3H9",
  focus: "M2 3h12L9.5 8.5V13l-3-1.5v-3z",
  warning: "M8 2.5l6 11H2zM8 7v3M8 11.8v.1",
  advice: "M6 13.5h4M6 11c0-1.5-2-2.2-2-4.7a4 4 0 0 1 8 0C12 8.8 10 9.5 10 11z",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): SVGElement {
  const picture = svgElement("svg", { viewBox: "0 0 16 16", class: "icon", "aria-hidden": "true" });
  picture.append(svgElement("path", { d: PATHS[name] }));
  return picture;
}
