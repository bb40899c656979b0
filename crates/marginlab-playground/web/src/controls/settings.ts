// The tabs, and the settings that belong to a view.

import { RULES } from "../core/protocol.ts";
import { byId, html, setText } from "../drawing/dom.ts";
import { rounded } from "../drawing/numbers.ts";
import { C_RANGE, SCALE_RANGE, VIEW_NAMES } from "../scene/scene.ts";
import type { Store } from "../scene/store.ts";
import { VIEWS } from "../views/all.ts";

const SLIDER_DIGITS = 2;

function logarithmicSlider(store: Store, key: "c" | "scale", range: readonly [number, number]) {
  const slider = byId(key, HTMLInputElement);
  slider.min = String(Math.log10(range[0]));
  slider.max = String(Math.log10(range[1]));
  slider.addEventListener("input", () => {
    store.set({ [key]: Number((10 ** slider.valueAsNumber).toPrecision(SLIDER_DIGITS)) });
  });
  store.watch((scene) => {
    slider.valueAsNumber = Math.log10(scene[key]);
    slider.setAttribute("aria-valuetext", rounded(scene[key]));
    setText(byId(`${key}-value`, HTMLElement), rounded(scene[key]));
  });
}

function ruleMenu(store: Store): void {
  const menu = byId("rules", HTMLSelectElement);
  menu.append(...RULES.map((rule) => html("option", { value: rule }, `${rule} rule`)));
  menu.addEventListener("change", () => store.set({ rule: RULES[menu.selectedIndex] }));
  store.watch(({ rule }) => {
    menu.value = rule;
  });
}

export function connectSettings(store: Store): void {
  for (const view of VIEW_NAMES) {
    const tab = html("button", { type: "button" }, VIEWS[view].title);
    tab.addEventListener("click", () => view !== store.scene.view && store.set({ view, step: 0 }));
    store.watch((scene) => tab.setAttribute("aria-current", String(scene.view === view)));
    byId("views", HTMLElement).append(tab);
  }
  store.watch((scene) => {
    const { introduction, controls } = VIEWS[scene.view];
    setText(byId("introduction", HTMLElement), introduction);
    for (const control of document.querySelectorAll<HTMLElement>(".control")) {
      control.hidden = !controls.includes(control.id);
    }
  });
  ruleMenu(store);
  logarithmicSlider(store, "c", C_RANGE);
  logarithmicSlider(store, "scale", SCALE_RANGE);
}
