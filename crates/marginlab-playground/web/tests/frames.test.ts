// The frame rate of a drag. It prints what it measures.

import assert from "node:assert/strict";
import { scenario } from "./playground.ts";

const FRAMES = 120;
/** One frame at 60 a second, with room for the clock's rounding. A dropped frame takes twice that. */
const FRAME_MS = 17.5;
const ROWS = 200;

scenario(`a drag among ${ROWS} rows keeps to 60 frames a second`, async (playground, context) => {
  const { page } = playground;
  await playground.pick("A narrow margin");
  assert.equal((await playground.rows()).length, ROWS);
  for (const view of await page.locator("#views button").allTextContents()) {
    await playground.press(view);
    if (await page.isVisible("#player")) await playground.press("Step", "Step");
    await playground.click("positive", [4.5, 0]);
    const [x, y] = await playground.pixel([4.5, 0]);
    await page.mouse.down();
    // Moved from inside the page, once in each frame, since the driver is slower than a mouse.
    const { intervals, answers } = await page.evaluate(
      async ({ x, y, frames }) => {
        const [plot, body] = [document.querySelector("#plot"), document.querySelector("#body")];
        let answers = 0;
        if (body) new MutationObserver(() => answers++).observe(body, { childList: true });
        const intervals: number[] = [];
        let before = await new Promise(requestAnimationFrame);
        for (let frame = 0; frame < frames; frame++) {
          const place = { pointerId: 1, clientX: x - 3 * frame, clientY: y };
          plot?.dispatchEvent(new PointerEvent("pointermove", place));
          const now = await new Promise(requestAnimationFrame);
          intervals.push(now - before);
          before = now;
        }
        return { intervals, answers };
      },
      { x, y, frames: FRAMES },
    );
    await page.mouse.up();
    await playground.press("Undo", "Undo");
    const rate = (1000 * FRAMES) / intervals.reduce((sum, interval) => sum + interval);
    context.diagnostic(
      `${view}: ${rate.toFixed(1)} frames a second, ${answers} answers in ${FRAMES} frames`,
    );
    const median = Number(intervals.sort((a, b) => a - b)[FRAMES / 2]);
    assert.ok(median < FRAME_MS && answers > 0, `${view}: the median frame takes ${median} ms`);
  }
});
