// Editing, playing and saving, by mouse, touch and keyboard.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertNear, PHONE, scenario } from "./playground.ts";

/** A pixel is less than this, in the opening frame's units. */
const PIXEL = 0.03;

function assertRow(row: number[] | undefined, expected: number[]): void {
  for (const [place, value] of expected.entries()) assertNear(Number(row?.[place]), value, PIXEL);
}

scenario("the mouse adds, relabels, drags and deletes, and undo restores", async (playground) => {
  const opening = await playground.rows();
  await playground.press("Break it");
  await playground.click("positive", [4, 4]);
  assertRow((await playground.rows()).at(-1), [4, 4, 1]);
  await playground.click("relabel", [4, 4]);
  assertRow((await playground.rows()).at(-1), [4, 4, -1]);
  assert.equal(await playground.headline(), "Not separable");
  await playground.drag([4, 4], [-4, -4]);
  assertRow((await playground.rows()).at(-1), [-4, -4, -1]);
  assert.equal(await playground.headline(), "Separable");
  await playground.click("delete", [-0.5, 2.5]);
  const edited = await playground.rows();
  assert.deepEqual(edited.slice(0, -1), opening.slice(1));

  await playground.press("Undo", "Undo", "Undo", "Undo");
  assert.deepEqual(await playground.rows(), opening);
  await playground.press("Redo", "Redo", "Redo", "Redo");
  assert.deepEqual(await playground.rows(), edited);
});

scenario("the keyboard does the same", async (playground) => {
  const opening = await playground.rows();
  const type = async (...keys: string[]) => {
    for (const key of keys) await playground.page.press("#plot", key);
    return playground.rows();
  };
  assert.deepEqual((await type("n", "ArrowUp", "Shift+ArrowLeft", "r"))[0], [-0.55, 2.75, -1]);
  assert.deepEqual(await type("Delete"), opening.slice(1));
  assert.deepEqual((await type("ArrowDown", "Enter")).at(-1), [-0.55, 2.5, -1]);
  assert.deepEqual(await type(...Array(5).fill("Control+z")), opening);
});

scenario(
  "a finger taps and drags, and every view fits a phone",
  async (playground) => {
    const { page } = playground;
    await page.touchscreen.tap(...(await playground.pixel([-4, 4])));
    const device = await page.context().newCDPSession(page);
    for (const [type, x1] of [
      ["touchStart", -4],
      ["touchMove", -3],
      ["touchMove", -2],
    ] as const) {
      const [x, y] = await playground.pixel([x1, 4]);
      await device.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y }] });
      await playground.settle();
    }
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    assertRow((await playground.rows()).at(-1), [-2, 4, -1]);

    await playground.pick("Far from the origin");
    for (const view of await page.locator("#views button").allTextContents()) {
      await playground.press(view);
      if (await page.isVisible("#player")) await playground.press("Step");
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      assert.equal(width, PHONE.viewport.width, view);
    }
  },
  PHONE,
);

scenario("Play stops when paused, and at the end", async (playground) => {
  const { page } = playground;
  await page.clock.install();
  await playground.press("Play", "Pause");
  const paused = await playground.figure("updates");
  await page.clock.runFor(5000);
  assert.ok(paused > 0);
  assert.equal(await playground.figure("updates"), paused);
  await playground.press("Finish", "Back", "Back", "Play");
  await page.getByText("No mistake is left after 8 updates").waitFor();
  assert.equal(await playground.text("#play"), "Play");
});

scenario("a long run neither freezes the page nor holds up the next scene", async (playground) => {
  // Ten million updates, each after a search through hundreds of rows.
  const easy = Array.from({ length: 998 }, (_, row) => `${2000 + row},0,1`);
  await playground.paste(["1000,0,-1", "1000.001,0,1", ...easy].join("\n"));
  await playground.page.click("#finish");
  await playground.page.evaluate(() => new Promise(requestAnimationFrame));
  assert.equal(await playground.page.getAttribute("#reading", "aria-busy"), "true");
  // A new worker shows that the run was abandoned, not waited for.
  await Promise.all([playground.page.waitForEvent("worker"), playground.press("Widest margin")]);
  assertNear(await playground.figure("margin"), 0.0005, 1e-9);
});

scenario("the picture is saved as PNG and as SVG", async (playground) => {
  await playground.press("Widest margin");
  const png = readFileSync(await playground.save("Save PNG"));
  assert.deepEqual([png.toString("ascii", 1, 4), png.readUInt32BE(16)], ["PNG", 1680]);
  assert.match(readFileSync(await playground.save("Save SVG"), "utf8"), /^<svg xmlns.*>hard SVM</);
});
