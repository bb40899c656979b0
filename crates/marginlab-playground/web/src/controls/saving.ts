// Saving the picture and the rows.

import { button, html } from "../drawing/dom.ts";
import type { Plot } from "../drawing/plot.ts";
import { toCsv } from "../scene/csv.ts";
import type { Store } from "../scene/store.ts";
import { CSV_NAME } from "../views/view.ts";
import { notify } from "./notice.ts";

const PICTURE_PIXELS = { svg: 560, png: 1680 };
/** How long the browser gets to start a download. */
const DOWNLOAD_MS = 60_000;

function download(name: string, contents: Blob): void {
  const href = URL.createObjectURL(contents);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

async function rasterised(picture: Blob): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(picture);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return canvas.convertToBlob();
}

export function connectSaving(store: Store, plot: Plot): void {
  button("save-csv", () => {
    download(CSV_NAME, new Blob([toCsv(store.scene.rows)], { type: "text/csv" }));
  });
  button("save-svg", () => download("playground.svg", plot.file(PICTURE_PIXELS.svg)));
  button("save-png", () => {
    rasterised(plot.file(PICTURE_PIXELS.png)).then(
      (picture) => download("playground.png", picture),
      () => notify("This browser could not make the PNG. Save the SVG instead."),
    );
  });
}
