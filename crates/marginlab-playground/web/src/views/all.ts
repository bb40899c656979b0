// The views, and the screens for a scene that none of them can show.

import { type Core, Superseded } from "../core/client.ts";
import { paragraph } from "../drawing/dom.ts";
import type { Scene, ViewName } from "../scene/scene.ts";
import { breakIt } from "./break.ts";
import { descent } from "./descent.ts";
import { own } from "./own.ts";
import { pla } from "./pla.ts";
import { soft, widest } from "./svms.ts";
import type { Presentation, View } from "./view.ts";

export const VIEWS: Record<ViewName, View> = { pla, break: breakIt, widest, soft, own, descent };

function plain(headline: string, text: string): Presentation {
  return { headline, body: [paragraph(text)], commands: [] };
}

/** Undefined if a newer scene took this one's place. */
export async function present(scene: Scene, core: Core): Promise<Presentation | undefined> {
  if (scene.rows.length === 0) {
    return plain("No points yet", "Click or tap in the square to add one, or pick a case.");
  }
  try {
    return await VIEWS[scene.view].present(scene, core);
  } catch (error) {
    if (error instanceof Superseded) return undefined;
    return plain("There is no answer", `The reason: ${(error as Error).message}.`);
  }
}
