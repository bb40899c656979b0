// Connects the controls to the scene, and the scene to the screen.

import { connectAddress, linkedScene } from "./controls/address.ts";
import { connectData } from "./controls/data.ts";
import { cursorMarks } from "./controls/editor.ts";
import { Keyboard } from "./controls/keyboard.ts";
import { Player } from "./controls/player.ts";
import { connectPointer } from "./controls/pointer.ts";
import { connectSaving } from "./controls/saving.ts";
import { connectSettings } from "./controls/settings.ts";
import { Core } from "./core/client.ts";
import { byId, setText } from "./drawing/dom.ts";
import { Plot } from "./drawing/plot.ts";
import { OPENING } from "./scene/cases.ts";
import type { Scene } from "./scene/scene.ts";
import { Store } from "./scene/store.ts";
import { present } from "./views/all.ts";
import type { Presentation } from "./views/view.ts";

const core = new Core();
const store = new Store(linkedScene() ?? OPENING);
const plot = new Plot(byId("plot", SVGSVGElement), redraw);
const keyboard = new Keyboard(store, plot.element, redraw);
const player = new Player(store);
const reading = byId("reading", HTMLElement);

/** The newest answer. It can be for an older scene: the rows move without waiting for it. */
let shown: { turn: number; scene: Scene; presentation: Presentation } | undefined;
let turns = 0;
let isDrawPending = false;

function showText({ headline, body, commands }: Presentation): void {
  setText(byId("headline", HTMLElement), headline);
  byId("body", HTMLElement).replaceChildren(...body);
  setText(byId("commands", HTMLElement), commands.join("\n"));
}

/** Draws once before the next frame, however often it is called. */
function redraw(): void {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    const { scene } = store;
    const overlay = shown?.scene.view === scene.view ? shown.presentation.overlay : undefined;
    plot.draw(scene, overlay, (sheet) => cursorMarks(sheet, scene, keyboard.cursor));
    reading.ariaBusy = String(shown?.scene !== scene);
  });
}

store.watch(async (scene) => {
  const turn = ++turns;
  reading.ariaBusy = "true";
  redraw();
  const presentation = await present(scene, core);
  if (!presentation || turn < (shown?.turn ?? 0)) return;
  shown = { turn, scene, presentation };
  showText(presentation);
  player.shown(scene, presentation.progress);
  redraw();
});
connectSettings(store);
connectPointer(store, plot);
connectData(store);
connectAddress(store);
connectSaving(store, plot);
