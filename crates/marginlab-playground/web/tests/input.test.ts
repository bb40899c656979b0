// Links, pasted text, and rows that have no ordinary answer.

import assert from "node:assert/strict";
import { type Playground, scenario } from "./playground.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

async function copiedHash(playground: Playground): Promise<string> {
  await playground.drawer("Take away");
  await playground.press("Copy link");
  return new URL(await playground.page.inputValue("#link")).hash;
}

/** The link with some of its fields replaced. */
function altered(hash: string, change: object): string {
  const scene = JSON.parse(Buffer.from(hash.slice(3), "base64url").toString());
  return `#1-${Buffer.from(JSON.stringify({ ...scene, ...change })).toString("base64url")}`;
}

scenario("a link restores the whole scene", async (playground) => {
  const screen = () =>
    Promise.all(["#plot", "#reading"].map((id) => playground.page.innerHTML(id)));
  await playground.pick("A narrow margin");
  for (const [view, change] of [
    ["Watch PLA", () => playground.press("Step", "Step")],
    ["Soft margin", () => playground.slide("c", "1.5")],
    ["Your line", () => playground.slide("scale", "0.5")],
  ] as const) {
    await playground.press(view);
    await change();
    const [hash, before] = [await copiedHash(playground), await screen()];
    await playground.open(hash);
    assert.deepEqual(await screen(), before);
  }
});

scenario("a damaged link gets a message and the opening scene", async (playground) => {
  const [hash, opening] = [await copiedHash(playground), await playground.headline()];
  for (const [link, reason] of [
    [hash.slice(0, -9), /cut short/],
    ["#section", /did not make it/],
    [`#1-${"A".repeat(100_000)}`, /over 100000 characters/],
    [altered(hash, { rows: [[1, 2, 3]] }), /rows/],
    [altered(hash, { rows: [[1e300, 2, 1]] }), /rows/],
    [altered(hash, { rows: Array(1001).fill([1, 2, 1]) }), /more than 1000 rows/],
    [altered(hash, { view: "constructor" }), /view/],
    [altered(hash, { frame: null }), /frame/],
    [altered(hash, { step: 0.5 }), /step/],
  ] as const) {
    await playground.open(link);
    assert.match(await playground.page.innerText("#notice"), reason);
    assert.equal(await playground.headline(), opening);
  }
});

scenario("pasted rows are read as people write them", async (playground) => {
  for (const text of [
    "1.5,2,1\n-3,4e1,-1",
    "height\tweight\tsick\r\n1.5\t2\tyes\r\n\r\n−3\t40\tno\r\n",
    '# a comment\n"1.5"; "2"; "+"\n-3; 40; -',
    "1.5  2  virginica\n-3 40 setosa",
    "1.5, 2, 10\n-3, 40, 9",
  ]) {
    await playground.pick("XOR");
    assert.match(await playground.paste(text), /^Rows read: 2/);
    assert.deepEqual((await playground.rows()).flat(), [1.5, 2, 1, -3, 40, -1]);
  }
});

scenario("a bad line is named, and nothing is lost", async (playground) => {
  const opening = await playground.rows();
  for (const [text, message] of [
    ["1,2,a\n\n3,x,b", /^Line 3: “x” is not a number/],
    ["1,2,a\n3,4", /^Line 2: give 3 values/],
    ["1,2,a\n3,4,", /^Line 2: the label is missing/],
    ["1,2,a\n3,4,b\n5,6,c", /^Line 3: “c” is a third label/],
    ["1,5;2,5;a", /^Line 1: “1,5” is not a number/],
    ["1,1e999,a", /^Line 1: .* past the limit/],
    ["1,2,a\n".repeat(1001), /^Line 1001: the limit is 1000 rows/],
    ["1".repeat(100_001), /limit is 100000 characters/],
    ["", /no rows/],
  ] as const) {
    assert.match(await playground.paste(text), message);
    assert.equal(await playground.page.inputValue("#pasted"), text);
  }
  assert.deepEqual(await playground.rows(), opening);
});

scenario("text from a paste or a link stays text", async (playground) => {
  assert.ok((await playground.paste(`${MARKUP},b,y\n1,2,${MARKUP}`)).includes(MARKUP));
  assert.equal(await playground.page.locator("img").count(), 0);
  await playground.open(await copiedHash(playground));
  assert.ok((await playground.text("#plot")).includes(MARKUP));
  assert.equal(await playground.page.locator("img").count(), 0);
});

scenario("odd rows get a sensible screen in every view", async (playground) => {
  const views = await playground.page.locator("#views button").allTextContents();
  for (const [text, verdict] of [
    ["", /^No points yet/],
    ["0,0,1", /^Only one class/],
    ["1,2,no\n3,1,no", /^Only one class/],
    ["1,1,1\n1,1,-1", /^Not separable/],
    ["0,0,1\n0,0,1\n1,0,-1\n1,0,-1", /^The widest margin is 0.5$/],
    ["-1e9,0,1\n1e9,0,-1", /^The widest margin is 1,000,000,000$/],
    ["1e-300,0,1\n0,0,-1", /^There is no answer/],
  ] as const) {
    await (text ? playground.paste(text) : playground.pick("No points"));
    for (const view of views) {
      await playground.press(view);
      if (await playground.page.isVisible("#finish[aria-disabled=false]"))
        await playground.press("Finish");
      assert.doesNotMatch(
        await playground.page.innerHTML("main"),
        /NaN|Infinity|∞|undefined|null|failed/,
      );
      if (view === "Widest margin") assert.match(await playground.headline(), verdict);
    }
  }
});
