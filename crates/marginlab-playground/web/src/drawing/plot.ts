// The main picture: axes, a view's marks, the rows and the legend.

import type { Point } from "../core/protocol.ts";
import { clamp, type Scene } from "../scene/scene.ts";
import { svg } from "./dom.ts";
import { rounded } from "./numbers.ts";
import {
  CLASSES,
  COLOURS,
  caption,
  LABELS,
  marker,
  type Pen,
  stroke,
  TEXT_SIZE,
  trace,
} from "./pens.ts";
import { Sheet } from "./sheet.ts";

/** The picture's side in its own units. It is less on a phone, which makes text and markers larger. */
const SIZES = { wide: 560, narrow: 400 };
const NARROW_PIXELS = 460;
const LEGEND_HEIGHT = 30;
const SWATCH = 24;
/** About the width of a character. */
const CHARACTER = 0.58 * TEXT_SIZE;
const TICKS = 4;
const TICK_DIGITS = 12;
/** From the frame to the text inside it. */
const INSET = 12;
/** Markers cover about the same area together, as far as these radii allow. */
const MARKER_RADII = [3, 8] as const;
/** The radius that a single row would have, were there no limit. */
const CROWDING = 55;

/** What a view adds to the picture. */
export interface Overlay {
  marks(sheet: Sheet): SVGElement[];
  /** Drawn over the rows. */
  front?(sheet: Sheet): SVGElement[];
  legend: [name: string, pen: Pen][];
}

export function markerRadius(rows: number): number {
  return clamp(CROWDING / Math.sqrt(rows), MARKER_RADII);
}

function ticks(middle: number, reach: number): number[] {
  const least = (2 * reach) / (TICKS + 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
  const first = Math.ceil((middle - reach) / step);
  const count = Math.floor((middle + reach) / step) - first + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

function axes(sheet: Sheet, names: Scene["names"]): SVGElement[] {
  const { size, frame } = sheet;
  const rule = (value: number, from: Point, to: Point) =>
    trace([from, to], { colour: value === 0 ? COLOURS.frame : COLOURS.grid, width: 1 });
  // Near the corners, a tick's text would meet the other axis's, or a name.
  const tick = (value: number, along: number, at: Point, anchor: "start" | "middle") =>
    Math.min(along, size - along) < 3 * INSET
      ? []
      : [caption(rounded(value, TICK_DIGITS), at, COLOURS.muted, anchor)];
  const across = ticks(frame.centre[0], frame.reach).flatMap((value) => {
    const [x] = sheet.place([value, 0]);
    return [rule(value, [x, 0], [x, size]), ...tick(value, x, [x, size - INSET], "middle")];
  });
  const up = ticks(frame.centre[1], frame.reach).flatMap((value) => {
    const [, y] = sheet.place([0, value]);
    return [rule(value, [0, y], [size, y]), ...tick(value, y, [INSET / 2, y], "start")];
  });
  return [
    ...across,
    ...up,
    caption(names[0], [size - INSET / 2, size - 2.7 * INSET], COLOURS.ink, "end"),
    caption(names[1], [INSET / 2, INSET], COLOURS.ink, "start"),
  ];
}

function points(sheet: Sheet, { rows }: Scene): SVGElement[] {
  const radius = markerRadius(rows.length);
  return LABELS.map((label) => {
    const own = rows.filter((row) => row[2] === label);
    const d = own.map((row) => marker(label, sheet.place(row), radius)).join("");
    return svg("path", {
      d,
      fill: CLASSES[label].colour,
      stroke: COLOURS.paper,
      "paint-order": "stroke",
    });
  });
}

function legend(entries: Overlay["legend"]): SVGElement[] {
  const y = LEGEND_HEIGHT / 2;
  let x = 0;
  const named = (swatch: SVGElement, name: string) => {
    const text = caption(name, [x + SWATCH + 4, y], COLOURS.ink, "start");
    x += SWATCH + (name.length + 2) * CHARACTER;
    return [swatch, text];
  };
  const classes = LABELS.flatMap((label) => {
    const d = marker(label, [x + SWATCH * 0.6, y], 7);
    return named(svg("path", { d, fill: CLASSES[label].colour }), CLASSES[label].name);
  });
  const lines = entries.flatMap(([name, pen]) =>
    named(svg("path", { d: `M${x} ${y}h${SWATCH}`, ...stroke(pen) }), name),
  );
  return [...classes, ...lines];
}

export class Plot {
  readonly element: SVGSVGElement;
  #size = SIZES.wide;

  constructor(element: SVGSVGElement, onResize: () => void) {
    this.element = element;
    element.setAttribute("font-family", "system-ui, 'DejaVu Sans', sans-serif");
    element.setAttribute("font-size", String(TEXT_SIZE));
    new ResizeObserver(() => {
      this.#size = element.clientWidth < NARROW_PIXELS ? SIZES.narrow : SIZES.wide;
      onResize();
    }).observe(element);
  }

  sheet(scene: Scene): Sheet {
    return new Sheet(scene.frame, this.#size);
  }

  /** Where a pointer is on the sheet. */
  place({ clientX, clientY }: PointerEvent): Point {
    const toPicture = this.element.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPicture);
    return [x, y - LEGEND_HEIGHT];
  }

  /** `cursor` goes on top, and is no part of a saved picture. */
  draw(scene: Scene, overlay: Overlay | undefined, cursor: (sheet: Sheet) => SVGElement[]): void {
    const sheet = this.sheet(scene);
    const square = { width: sheet.size, height: sheet.size };
    this.element.setAttribute("viewBox", `0 0 ${sheet.size} ${sheet.size + LEGEND_HEIGHT}`);
    this.element.replaceChildren(
      svg("rect", { width: "100%", height: "100%", fill: COLOURS.paper }),
      ...legend(overlay?.legend ?? []),
      svg(
        "svg",
        { id: "sheet", y: LEGEND_HEIGHT, ...square },
        ...axes(sheet, scene.names),
        ...(overlay?.marks(sheet) ?? []),
        ...points(sheet, scene),
        ...(overlay?.front?.(sheet) ?? []),
        svg("g", { id: "cursor" }, ...cursor(sheet)),
        svg("rect", { ...square, ...stroke({ colour: COLOURS.frame, width: 2 }) }),
      ),
    );
  }

  /** The picture as an SVG file, `width` pixels wide. */
  file(width: number): Blob {
    const copy = this.element.cloneNode(true) as SVGSVGElement;
    copy.querySelector("#cursor")?.remove();
    copy.setAttribute("width", String(width));
    copy.setAttribute("height", String(Math.round(width * (1 + LEGEND_HEIGHT / this.#size))));
    return new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  }
}
