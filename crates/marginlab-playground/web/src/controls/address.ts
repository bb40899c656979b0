// Keeps the scene in the address, so that a link or a reload restores it.

import { button, byId } from "../drawing/dom.ts";
import { fromLink, toLink } from "../scene/link.ts";
import type { Scene } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import { notify } from "./notice.ts";

/** The address waits for a pause this long, since browsers limit how often it may change. */
const QUIET_MS = 400;

/** The scene in the address, if there is one. A damaged one gets a message. */
export function linkedScene(): Scene | undefined {
  if (location.hash === "") return undefined;
  try {
    return fromLink(location.hash);
  } catch (error) {
    notify(`The link was not opened, because ${(error as Error).message}. Ask for it again.`);
    return undefined;
  }
}

export function connectAddress(store: Store): void {
  const field = byId("link", HTMLInputElement);
  const link = () => new URL(toLink(store.scene), location.href).href;
  const opening = store.scene;
  let timer: number | undefined;
  store.watch((scene) => {
    clearTimeout(timer);
    field.hidden = true;
    if (scene === opening) return;
    timer = window.setTimeout(() => history.replaceState(null, "", link()), QUIET_MS);
  });
  addEventListener("hashchange", () => {
    notify("");
    const scene = linkedScene();
    if (scene) store.edit(scene);
  });
  button("copy-link", async () => {
    field.value = link();
    field.hidden = false;
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      notify("The link is copied.");
    } catch {
      notify("The link is selected, ready to copy.");
    }
  });
}
