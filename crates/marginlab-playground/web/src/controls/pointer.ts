// Editing by mouse, pen and touch.

import type { Point } from "../core/protocol.ts";
import type { Plot } from "../drawing/plot.ts";
import type { Sheet } from "../drawing/sheet.ts";
import { type Scene, shows } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import { moved, snapped, type Target, targets, useTool } from "./editor.ts";

/** How near a pointer must be to pick something up, in units of the picture. */
const GRIP = { mouse: 13, touch: 24 };
/** A press that moves less than this is a click. */
const SLOP = 4;

interface Press {
  pointer: number;
  start: Point;
  target: Target | undefined;
  /** The change that a drag by so much, in the data's units, makes. */
  drag: ((by: Point) => Partial<Scene>) | undefined;
  hasMoved: boolean;
}

const distance = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const plus = (a: Point, b: Point): Point => [a[0] + b[0], a[1] + b[1]];

function distanceToOwnLine(sheet: Sheet, { through }: Scene, [x, y]: Point): number {
  const [a, b] = [sheet.place(through[0]), sheet.place(through[1])];
  return Math.abs((b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0])) / distance(a, b);
}

function pressAt(plot: Plot, scene: Scene, event: PointerEvent): Press {
  const [sheet, start] = [plot.sheet(scene), plot.place(event)];
  const grip = event.pointerType === "touch" ? GRIP.touch : GRIP.mouse;
  const [nearest] = targets(scene)
    .map((each) => ({ ...each, away: distance(sheet.place(each.at), start) }))
    .filter(({ away }) => away <= grip)
    .sort((a, b) => a.away - b.away);
  let drag: Press["drag"];
  if (nearest) {
    drag = (by) => moved(scene, nearest.target, plus(nearest.at, by));
  } else if (scene.view === "own" && distanceToOwnLine(sheet, scene, start) <= grip) {
    const handle = (index: 0 | 1, by: Point) => snapped(scene, plus(scene.through[index], by));
    drag = (by) => ({ through: [handle(0, by), handle(1, by)] });
  }
  return { pointer: event.pointerId, start, target: nearest?.target, drag, hasMoved: false };
}

export function connectPointer(store: Store, plot: Plot): void {
  // The picture's elements are replaced as it changes, and a touch would be lost with its element.
  // So they take no pointer events, and the element around them does.
  const { element } = plot;
  let press: Press | undefined;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    press = pressAt(plot, store.scene, event);
    element.setPointerCapture(event.pointerId);
  });
  // A finger drags what it lands on, and anywhere else it scrolls the page.
  element.addEventListener("touchstart", (event) => press?.drag && event.preventDefault(), {
    passive: false,
  });
  element.addEventListener("pointermove", (event) => {
    if (press?.pointer !== event.pointerId) {
      element.style.cursor = pressAt(plot, store.scene, event).drag ? "grab" : "";
      return;
    }
    const [sheet, place] = [plot.sheet(store.scene), plot.place(event)];
    if (!press.hasMoved && distance(place, press.start) < SLOP) return;
    const [from, to] = [sheet.point(press.start), sheet.point(place)];
    const change = press.drag?.([to[0] - from[0], to[1] - from[1]]);
    // A whole drag is one step of undo.
    if (change && press.hasMoved) store.set(change);
    else if (change) store.edit(change);
    press.hasMoved = true;
  });
  element.addEventListener("pointerup", (event) => {
    if (press?.pointer !== event.pointerId) return;
    const at = plot.sheet(store.scene).point(press.start);
    if (!press.hasMoved && shows(store.scene.frame, at)) useTool(store, at, press.target);
    press = undefined;
  });
  element.addEventListener("pointercancel", () => {
    press = undefined;
  });
}
