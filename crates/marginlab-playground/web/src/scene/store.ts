// Holds the scene and its undo history, and tells listeners of each change.

import type { Data, Scene } from "./scene.ts";

const MOST_UNDOS = 200;

export class Store {
  #scene: Scene;
  #past: Data[] = [];
  #future: Data[] = [];
  readonly #listeners: ((scene: Scene) => void)[] = [];

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  get scene(): Scene {
    return this.#scene;
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  /** Calls `listener` now, and after each change. */
  watch(listener: (scene: Scene) => void): void {
    this.#listeners.push(listener);
    listener(this.#scene);
  }

  /** A change with no undo step of its own, such as the rest of a drag. */
  set(change: Partial<Scene>): void {
    this.#scene = { ...this.#scene, ...change };
    for (const listener of this.#listeners) listener(this.#scene);
  }

  /** A change that can be undone. */
  edit(change: Partial<Scene>): void {
    this.#past = [...this.#past, this.#data()].slice(-MOST_UNDOS);
    this.#future = [];
    this.set(change);
  }

  undo(): void {
    this.#travel(this.#past, this.#future);
  }

  redo(): void {
    this.#travel(this.#future, this.#past);
  }

  #travel(from: Data[], to: Data[]): void {
    const data = from.pop();
    if (!data) return;
    to.push(this.#data());
    this.set(data);
  }

  #data(): Data {
    const { rows, names, frame, through } = this.#scene;
    return { rows, names, frame, through };
  }
}
