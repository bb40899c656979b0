// Editing by keyboard, with a cursor that can hold a point.

import type { Point } from "../core/protocol.ts";
import { byId, setText } from "../drawing/dom.ts";
import { pair } from "../drawing/numbers.ts";
import { CLASSES } from "../drawing/pens.ts";
import type { Store } from "../scene/store.ts";
import { moved, relabel, remove, snapped, targets, useTool } from "./editor.ts";

const DIRECTIONS: Record<string, Point> = {
  arrowleft: [-1, 0],
  arrowright: [1, 0],
  arrowup: [0, 1],
  arrowdown: [0, -1],
};
/** One key press, as a share of the frame's reach. */
const STRIDE = { usual: 0.05, fine: 0.01 };

export class Keyboard {
  readonly #store: Store;
  readonly #element: SVGSVGElement;
  /** The held target's place in `targets`. */
  #held: number | undefined;
  #free: Point = [0, 0];

  constructor(store: Store, element: SVGSVGElement, redraw: () => void) {
    this.#store = store;
    this.#element = element;
    element.addEventListener("focus", redraw);
    element.addEventListener("blur", redraw);
    element.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event)) return;
      event.preventDefault();
      setText(byId("spoken", HTMLElement), this.#description());
      redraw();
    });
  }

  /** None unless the keyboard is in use on the picture. */
  get cursor(): Point | undefined {
    return this.#element.matches(":focus-visible") ? this.#position() : undefined;
  }

  #holding() {
    return this.#held === undefined ? undefined : targets(this.#store.scene)[this.#held];
  }

  #position(): Point {
    return this.#holding()?.at ?? snapped(this.#store.scene, this.#free);
  }

  #description(): string {
    const target = this.#holding()?.target;
    const row = target?.kind === "row" ? this.#store.scene.rows[target.index] : undefined;
    const name = target ? `${target.kind} ${target.index + 1}` : "cursor";
    return `${name} at ${pair(this.#position())} ${row ? CLASSES[row[2]].name : ""}`;
  }

  /** Whether the key means something here. */
  #press({ key: pressed, shiftKey, repeat }: KeyboardEvent): boolean {
    const store = this.#store;
    const [key, at, target] = [pressed.toLowerCase(), this.#position(), this.#holding()?.target];
    const row = target?.kind === "row" ? target.index : undefined;
    const direction = DIRECTIONS[key];
    const count = targets(store.scene).length;
    this.#free = at;
    if (direction) {
      const stride = (shiftKey ? STRIDE.fine : STRIDE.usual) * store.scene.frame.reach;
      this.#free = [at[0] + stride * direction[0], at[1] + stride * direction[1]];
      // A key that is held down is one step of undo.
      if (target && repeat) store.set(moved(store.scene, target, this.#free));
      else if (target) store.edit(moved(store.scene, target, this.#free));
    } else if (key === "n" && count > 0) {
      this.#held = ((this.#held ?? -1) + 1) % count;
    } else if (key === "p" && count > 0) {
      this.#held = ((this.#held ?? 0) + count - 1) % count;
    } else if (key === "escape") {
      this.#held = undefined;
    } else if (key === "enter") {
      useTool(store, at, target);
    } else if (key === "r" && row !== undefined) {
      relabel(store, row);
    } else if ((key === "delete" || key === "backspace") && row !== undefined) {
      remove(store, row);
    } else {
      return false;
    }
    if (targets(store.scene).length < count) this.#held = undefined;
    return true;
  }
}
