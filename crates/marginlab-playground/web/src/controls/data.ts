// Making data: cases, samples, pasted rows, the frame, and undo.

import { Core, Superseded } from "../core/client.ts";
import { button, byId, dim, html, setText } from "../drawing/dom.ts";
import { CASES } from "../scene/cases.ts";
import { fromText } from "../scene/csv.ts";
import { type Data, drawable, framed } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import { notify } from "./notice.ts";

const ZOOM = 1.5;

/** A worker of its own, so that a sample neither waits for a run nor is dropped for one. */
const core = new Core();
const menu = byId("cases", HTMLSelectElement);
let loads = 0;

/** Whether the data was used. It is not if other data was asked for while it was being made. */
async function load(store: Store, making: Data | Promise<Data>, undoable = true): Promise<boolean> {
  const turn = ++loads;
  menu.ariaBusy = "true";
  try {
    const change = { ...(await making), step: 0 };
    if (turn !== loads) return false;
    if (undoable) store.edit(change);
    else store.set(change);
    notify("");
    return true;
  } catch (error) {
    if (!(error instanceof Superseded)) notify(`No rows were made: ${(error as Error).message}.`);
    return false;
  } finally {
    if (turn === loads) menu.ariaBusy = "false";
  }
}

function connectCases(store: Store): void {
  menu.append(...Object.keys(CASES).map((name) => html("option", {}, name)));
  let picked = store.scene.rows;
  menu.addEventListener("change", async () => {
    const [choice, make] = [menu.value, CASES[menu.value]];
    if (!make || !(await load(store, make(core)))) return;
    picked = store.scene.rows;
    menu.value = choice;
  });
  // Once the rows are no longer the case's, it can be picked again.
  store.watch(({ rows }) => {
    if (rows !== picked) menu.value = "";
  });
}

function connectSample(store: Store): void {
  const value = (name: string) => byId(name, HTMLInputElement).valueAsNumber;
  let seed = 0;
  const draw = (undoable: boolean) => {
    const [count, margin] = [value("count"), value("margin")];
    const recipe = { count, margin, noise: value("noise"), shift: value("shift"), seed };
    return load(store, core.ask("sample", recipe).then(framed), undoable);
  };
  // Slides in a row, with no other change of the rows between them, are one step of undo.
  let slid: Data["rows"] | undefined;
  for (const slider of byId("sample", HTMLElement).querySelectorAll("input")) {
    const show = () => setText(byId(`${slider.id}-value`, HTMLElement), slider.value);
    show();
    slider.addEventListener("input", async () => {
      show();
      if (await draw(store.scene.rows !== slid)) slid = store.scene.rows;
    });
  }
  button("draw", () => {
    seed += 1;
    draw(true);
  });
}

function connectPaste(store: Store): void {
  const [text, message] = [byId("pasted", HTMLTextAreaElement), byId("paste-message", HTMLElement)];
  button("use-pasted", () => {
    try {
      const { data, summary } = fromText(text.value);
      load(store, data);
      text.ariaInvalid = "false";
      setText(message, summary);
    } catch (error) {
      text.ariaInvalid = "true";
      setText(message, `${(error as Error).message} Nothing was changed.`);
    }
  });
}

function connectUndo(store: Store): void {
  const [undo, redo] = [button("undo", () => store.undo()), button("redo", () => store.redo())];
  store.watch(() => {
    dim(undo, !store.canUndo);
    dim(redo, !store.canRedo);
  });
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if (!isUndo || event.target instanceof HTMLTextAreaElement) return;
    event.preventDefault();
    (event.shiftKey ? redo : undo).click();
  });
}

export function connectData(store: Store): void {
  connectCases(store);
  connectSample(store);
  connectPaste(store);
  connectUndo(store);
  button("zoom-out", () => {
    const { centre, reach } = store.scene.frame;
    store.edit({ frame: drawable({ centre, reach: ZOOM * reach }) });
  });
  button("fit", () => store.edit(framed(store.scene.rows, store.scene.names)));
}
