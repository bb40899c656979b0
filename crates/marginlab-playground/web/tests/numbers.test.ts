// The page's numbers, against the command's and against arithmetic done here.

import assert from "node:assert/strict";
import { assertNear, command, savedRows, scenario } from "./playground.ts";

/** The hard SVM's solvers aim for this bracket. */
const BRACKET = 1e-9;
/** Two soft SVMs that are each within their gap of the optimum. */
const GAPS = 2e-6;
const ROUNDING = 1e-12;
/** That of 100,000 steps. */
const SUMMED_ROUNDING = 1e-9;

for (const name of ["A small sample", "A narrow margin", "Far from the origin"]) {
  scenario(`${name}: PLA, its bound and the hard SVM are the command's`, async (playground) => {
    await playground.pick(name);
    await playground.press("Finish");
    const [inspection, pla] = await playground.answers();
    assert.equal(pla.status, "converged");
    assert.match(await playground.headline(), /^No mistake is left/);
    assert.equal(await playground.figure("updates"), pla.updates);
    assert.deepEqual(await playground.plane(), [...pla.weights, pla.bias]);
    for (const key of ["radius", "rho", "bound"]) {
      assertNear(await playground.figure(key), inspection[key], 2 * BRACKET);
    }

    const [floor, progress] = [
      await playground.figure("floor"),
      await playground.figure("progress"),
    ];
    const length = await playground.figure("length");
    assertNear(floor, pla.updates * inspection.rho, BRACKET);
    assertNear(length, Math.hypot(...pla.weights, pla.bias), ROUNDING);
    assertNear(
      await playground.figure("ceiling"),
      pla.updates ** 0.5 * inspection.radius,
      ROUNDING,
    );
    assert.ok(floor <= progress && progress <= length);

    await playground.press("Widest margin");
    const [svm] = await playground.answers();
    assertNear(await playground.figure("margin"), svm.margin, BRACKET);
    assert.equal(await playground.figure("support"), svm.support_vectors);
  });
}

for (const name of ["XOR", "One far outlier", "Credit-card applicants (synthetic)"]) {
  scenario(`${name}: the witness holds, and the rest is the command's`, async (playground) => {
    await playground.pick(name);
    await playground.press("Break it", "Finish");
    const [inspection, pla, pocket] = await playground.answers();
    assert.equal(inspection.separable, false);
    assert.equal(await playground.headline(), "Not separable");
    assert.equal(await playground.figure("errors"), pla.train_errors);
    assert.equal(await playground.figure("pocket-errors"), pocket.train_errors);

    const rows = savedRows("playground.csv");
    const meeting = [await playground.figure("meeting1"), await playground.figure("meeting2")];
    const witness = await playground.page.$$eval("data[data-name^=row-]", (terms) =>
      terms.map((term) => [term.getAttribute("data-name")?.slice(4), term.getAttribute("value")]),
    );
    const terms = witness.map(([row, weight]) => ({ row: rows[Number(row) - 1] ?? [], weight }));
    for (const label of [-1, 1]) {
      const sum = (value: (row: number[]) => number | undefined) =>
        terms
          .filter(({ row }) => row[2] === label)
          .reduce((total, { row, weight }) => total + Number(weight) * Number(value(row)), 0);
      assertNear(
        sum(() => 1),
        1,
        ROUNDING,
      );
      for (const [axis, value] of meeting.entries())
        assertNear(
          sum((row) => row[axis]),
          value,
          BRACKET,
        );
    }

    await playground.press("Soft margin");
    for (const exponent of [-2, 0, 2]) {
      await playground.slide("c", String(exponent));
      const [svm] = await playground.answers();
      assert.equal(svm.c, Number(`1e${exponent}`));
      assertNear(await playground.figure("objective"), svm.objective, GAPS);
    }
  });
}

scenario("a step shows its arithmetic, and Back undoes it", async (playground) => {
  await playground.press("Step");
  // From w = (−0.5, 2.5) and b = 1, the next mistake is the third row, (−1.5, 0.5) of class −1.
  assert.equal(await playground.headline(), "Row 3 is a mistake: y·(w·x + b) = −3 ≤ 0");
  const sum = "w + y·x = (−0.5, 2.5) − (−1.5, 0.5) = (1, 2)b + y = 1 − 1 = 0";
  assert.equal(await playground.text(".sum"), sum);
  await playground.press("Step", "Back");
  assert.equal(await playground.text(".sum"), sum);
  await playground.press("Finish", "Back");
  assert.equal(await playground.figure("updates"), 7);
});

scenario("rescaling a line changes only its functional margin", async (playground) => {
  await playground.press("Your line");
  await playground.drag([-1.75, 4], [-3, 4]);
  await playground.drag([1.75, -4], [4, -4]);
  // The line 8·x₁ + 7·x₂ − 4 = 0 is nearest to the row (−2, 2).
  const distance = 6 / Math.hypot(8, 7);
  for (const [exponent, scale] of [
    ["0", 1],
    ["1", 10],
  ] as const) {
    await playground.slide("scale", exponent);
    const [inspection] = await playground.answers();
    const functional = await playground.figure("functional");
    assertNear(functional, scale * distance, ROUNDING);
    assertNear(functional, inspection.functional_margin, ROUNDING);
    assertNear(await playground.figure("geometric"), distance, ROUNDING);
    assertNear(await playground.figure("widest-geometric"), inspection.svm_margin, BRACKET);
  }
});

scenario("a sample is the command's", async (playground) => {
  await playground.drawer("Draw a sample");
  const settings = Object.entries({ margin: "0.2", noise: "0.1", shift: "3" });
  for (const [name, value] of settings) await playground.slide(name, value);
  const flags = settings.map(([name, value]) => `--${name} ${value}`).join(" ");
  command(`marginlab generate --rows 40 ${flags} --out sample.csv`);
  const [found, expected] = [(await playground.rows()).flat(), savedRows("sample.csv").flat()];
  assert.equal(found.length, expected.length);
  for (const [place, value] of found.entries())
    assertNear(value, Number(expected[place]), ROUNDING);
});

scenario("descent is the command's, by each rule", async (playground) => {
  await playground.press("Finish");
  const [{ rho }] = await playground.answers();
  await playground.press("Descent", "Finish");
  for (const rule of ["plain", "normalized", "momentum"]) {
    await playground.page.selectOption("#rules", rule);
    await playground.settle();
    const [{ weights, bias, updates, margin }] = await playground.answers();
    assert.equal(updates, 100_000);
    const expected = [...weights, bias];
    for (const [place, value] of (await playground.plane()).entries()) {
      assertNear(value, expected[place], SUMMED_ROUNDING);
    }
    const lifted = (margin * Math.hypot(...weights)) / Math.hypot(...expected);
    assertNear(await playground.figure("share"), lifted / rho, SUMMED_ROUNDING);
  }
});
