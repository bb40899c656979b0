// Step, play, pause and go back.

import { button, dim, setText } from "../drawing/dom.ts";
import { clamp, LAST_STEP, type Scene } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import type { Progress } from "../views/view.ts";

/** Play begins slowly enough to follow, and then speeds up, so that long runs end too. */
const SLOW_TICKS = 8;
const SLOW_MS = 1000;
const FAST_MS = 120;
const QUICKENING = 0.8;
/** A tick skips this share of the steps that have been played. */
const SKIPPED_SHARE = 0.06;

export class Player {
  readonly #store: Store;
  readonly #play = button("play", () => this.#toggle());
  readonly #backwards = [
    button("restart", () => this.#jump(0)),
    button("back", () => this.#jump(this.#step() - 1)),
  ];
  readonly #forwards = [
    button("forward", () => this.#jump(this.#step() + 1)),
    button("finish", () => this.#jump(LAST_STEP)),
  ];
  /** The run's last step, if that is on the screen. */
  #end: number | undefined;
  #playing: { from: number; ticks: number; view: Scene["view"] } | undefined;
  #timer: number | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Hears what is on the screen. The next tick waits for this, so ticks never pile up. */
  shown(scene: Scene, progress: Progress | undefined): void {
    this.#end = progress?.finished ? progress.step : undefined;
    for (const each of this.#backwards) dim(each, !progress?.step);
    for (const each of this.#forwards) dim(each, progress?.finished ?? true);
    const playing = this.#playing;
    if (!playing || scene.step !== this.#store.scene.step) return;
    if (!progress || progress.finished || scene.view !== playing.view) {
      this.#pause();
      return;
    }
    const slow = SLOW_MS * QUICKENING ** Math.max(0, playing.ticks - SLOW_TICKS);
    const delay = progress.lingers ? Math.max(slow, FAST_MS) : FAST_MS;
    this.#timer ??= window.setTimeout(() => this.#tick(), delay);
  }

  #pause(): void {
    clearTimeout(this.#timer);
    this.#playing = this.#timer = undefined;
    setText(this.#play, "Play");
  }

  #step(): number {
    return Math.min(this.#store.scene.step, this.#end ?? LAST_STEP);
  }

  #jump(step: number): void {
    this.#pause();
    this.#store.set({ step: clamp(step, [0, LAST_STEP]) });
  }

  #toggle(): void {
    if (this.#playing) {
      this.#pause();
      return;
    }
    const from = this.#end === undefined ? this.#step() : 0;
    this.#playing = { from, ticks: 0, view: this.#store.scene.view };
    setText(this.#play, "Pause");
    if (this.#end === undefined) this.#tick();
    else this.#store.set({ step: 0 });
  }

  #tick(): void {
    this.#timer = undefined;
    if (!this.#playing) return;
    const { step } = this.#store.scene;
    const stride = Math.max(1, Math.floor(SKIPPED_SHARE * (step - this.#playing.from)));
    this.#playing.ticks += 1;
    this.#store.set({ step: Math.min(step + stride, LAST_STEP) });
  }
}
