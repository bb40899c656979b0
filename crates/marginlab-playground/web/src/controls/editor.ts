// The edits that pointer and keyboard share, and the cursor that shows where they apply.

import type { Label, Point, Row } from "../core/protocol.ts";
import { svg } from "../drawing/dom.ts";
import { COLOURS, stroke, THIN } from "../drawing/pens.ts";
import type { Sheet } from "../drawing/sheet.ts";
import { clamp, LARGEST_VALUE, MOST_ROWS, type Scene } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import { notify } from "./notice.ts";

const HANDLE_SIDE = 18;
const CURSOR_ARM = 22;
/** Edited values are rounded to the power of ten just below this share of the frame's reach. */
const RESOLUTION = 0.005;

/** Something that can be moved. */
export type Target = { kind: "row"; index: number } | { kind: "handle"; index: 0 | 1 };

/** The handles come first, so that they can be picked up off a row. */
export function targets({ rows, through, view }: Scene): { target: Target; at: Point }[] {
  const handles = view === "own" ? ([0, 1] as const) : [];
  return [
    ...handles.map((index) => ({ target: { kind: "handle", index } as const, at: through[index] })),
    ...rows.map(([x1, x2], index) => ({
      target: { kind: "row", index } as const,
      at: [x1, x2] as const,
    })),
  ];
}

/** The nearest point that is inside the frame and the limits, and has few digits. */
export function snapped({ frame: { centre, reach } }: Scene, point: Point): Point {
  const decimals = Math.max(0, -Math.floor(Math.log10(RESOLUTION * reach)));
  const snap = (axis: 0 | 1) => {
    const inside = clamp(point[axis], [centre[axis] - reach, centre[axis] + reach]);
    return Number(clamp(inside, [-LARGEST_VALUE, LARGEST_VALUE]).toFixed(decimals));
  };
  return [snap(0), snap(1)];
}

export function moved(scene: Scene, target: Target, to: Point): Partial<Scene> {
  const at = snapped(scene, to);
  if (target.kind === "handle") {
    return { through: target.index === 0 ? [at, scene.through[1]] : [scene.through[0], at] };
  }
  return { rows: scene.rows.map((row, index) => (index === target.index ? [...at, row[2]] : row)) };
}

export function relabel(store: Store, index: number): void {
  const flipped = ([x1, x2, y]: Row): Row => [x1, x2, y > 0 ? -1 : 1];
  store.edit({ rows: store.scene.rows.map((row, at) => (at === index ? flipped(row) : row)) });
}

export function remove(store: Store, index: number): void {
  store.edit({ rows: store.scene.rows.filter((_, at) => at !== index) });
}

function add(store: Store, at: Point, label: Label): void {
  const { rows } = store.scene;
  if (rows.length < MOST_ROWS)
    store.edit({ rows: [...rows, [...snapped(store.scene, at), label]] });
  else notify(`The limit is ${MOST_ROWS} rows. Delete one to add another.`);
}

/** What a click does at a point, or on the target there. */
export function useTool(store: Store, at: Point, target: Target | undefined): void {
  const tool = document.querySelector<HTMLInputElement>("[name=tool]:checked")?.value;
  if (target?.kind === "row") {
    if (tool === "relabel") relabel(store, target.index);
    if (tool === "delete") remove(store, target.index);
  } else if (!target) {
    if (tool === "negative") add(store, at, -1);
    if (tool === "positive") add(store, at, 1);
  }
}

/** The handles of the user's line, and the keyboard's cursor if it has one. */
export function cursorMarks(sheet: Sheet, scene: Scene, cursor: Point | undefined): SVGElement[] {
  const pen = stroke({ colour: COLOURS.ink, width: THIN });
  const handles = (scene.view === "own" ? scene.through : []).map((at) => {
    const [x, y] = sheet.place(at).map((value) => value - HANDLE_SIDE / 2) as [number, number];
    const square = { x, y, width: HANDLE_SIDE, height: HANDLE_SIDE };
    return svg("rect", { ...square, ...pen, fill: COLOURS.paper });
  });
  if (!cursor) return handles;
  const [x, y] = sheet.place(cursor);
  const d = `M${x - CURSOR_ARM} ${y}h${2 * CURSOR_ARM}M${x} ${y - CURSOR_ARM}v${2 * CURSOR_ARM}`;
  return [...handles, svg("path", { d, ...pen })];
}
