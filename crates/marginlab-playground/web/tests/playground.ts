// Drives the built page as a user does. PLAYGROUND names the page, and MARGINLAB the command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import type { Point } from "../src/core/protocol.ts";

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
/** The opening frame reaches this far from the origin. */
const REACH = 5;

function setting(name: string): string {
  return process.env[name] ?? assert.fail(`set ${name}, or run \`just test-playground\``);
}

const ADDRESS = pathToFileURL(setting("PLAYGROUND")).href;
const folder = mkdtempSync(join(tmpdir(), "playground-"));
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs a line that begins with `marginlab`, where the page's files are saved. */
export function command(line: string): string {
  const words = line.split(" ").slice(1);
  return execFileSync(setting("MARGINLAB"), words, {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
  });
}

export function savedRows(name: string): number[][] {
  const lines = readFileSync(join(folder, name), "utf8").trim().split("\n");
  return lines.slice(1).map((line) => line.split(",").map(Number));
}

export function assertNear(found: number, expected: number, tolerance: number): void {
  const allowed = tolerance * Math.max(1, Math.abs(expected));
  assert.ok(Math.abs(found - expected) <= allowed, `${found} is not ${expected}`);
}

export class Playground {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  async open(hash = ""): Promise<void> {
    await this.page.goto("about:blank");
    await this.page.goto(ADDRESS + hash);
    await this.settle();
  }

  async settle(): Promise<void> {
    await this.page.waitForSelector("#reading[aria-busy=false]");
  }

  async press(...names: string[]): Promise<void> {
    for (const name of names) {
      await this.page.getByRole("button", { name, exact: true }).click();
      await this.settle();
    }
  }

  async drawer(name: string): Promise<void> {
    const closed = this.page.locator("details:not([open]) > summary", { hasText: name });
    if (await closed.count()) await closed.click();
  }

  async pick(name: string): Promise<void> {
    await this.page.selectOption("#cases", name);
    await this.page.waitForFunction(() => !document.querySelector("#cases[aria-busy=true]"));
    await this.settle();
  }

  async slide(id: string, value: string): Promise<void> {
    await this.page.fill(`#${id}`, value);
    await this.page.waitForFunction(() => !document.querySelector("#cases[aria-busy=true]"));
    await this.settle();
  }

  /** Returns the page's message. */
  async paste(text: string): Promise<string> {
    await this.drawer("Paste");
    await this.page.fill("#pasted", text);
    await this.press("Use these rows");
    return this.text("#paste-message");
  }

  async text(selector: string): Promise<string> {
    return ((await this.page.textContent(selector)) ?? "").replaceAll("\u00a0", " ");
  }

  headline(): Promise<string> {
    return this.text("#headline");
  }

  /** A result with all its digits, once it is checked that the printed ones agree. */
  async figure(name: string): Promise<number> {
    const selector = `data[data-name="${name}"]`;
    const value = Number(await this.page.getAttribute(selector, "value"));
    const printed = (await this.text(selector)).replace("−", "-").replaceAll(",", "");
    assertNear(Number(printed), value, 5e-4);
    return value;
  }

  async plane(): Promise<[number, number, number]> {
    return [await this.figure("w1"), await this.figure("w2"), await this.figure("b")];
  }

  async save(button: string): Promise<string> {
    await this.drawer("Take away");
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press(button)]);
    const path = join(folder, download.suggestedFilename());
    await download.saveAs(path);
    return path;
  }

  async rows(): Promise<number[][]> {
    await this.save("Save CSV");
    return savedRows("playground.csv");
  }

  /** The JSON of each command that the page shows, on the rows that it saves. */
  async answers() {
    await this.save("Save CSV");
    const lines = (await this.text("#commands")).split("\n");
    return lines.map((line) => JSON.parse(command(`${line} --json`)));
  }

  /** Where a point of the opening frame is on the screen. */
  async pixel([x1, x2]: Point): Promise<[number, number]> {
    await this.page.evaluate(() => scrollTo(0, 0));
    const box = (await this.page.locator("#plot").boundingBox()) ?? assert.fail("no plot");
    const half = box.width / 2;
    return [box.x + half * (1 + x1 / REACH), box.y + box.height - half * (1 + x2 / REACH)];
  }

  async click(tool: string, at: Point): Promise<void> {
    await this.page.click(`label:has([value=${tool}])`);
    await this.page.mouse.click(...(await this.pixel(at)));
    await this.settle();
  }

  async drag(from: Point, to: Point): Promise<void> {
    await this.page.mouse.move(...(await this.pixel(from)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(await this.pixel(to)), { steps: 5 });
    await this.page.mouse.up();
    await this.settle();
  }
}

/** A test on a fresh page with no network. It fails on any error in the page. */
export function scenario(
  name: string,
  steps: (playground: Playground, context: TestContext) => Promise<void>,
  options: BrowserContextOptions = {},
): void {
  test(name, async (context) => {
    const page = await browser.newPage({ offline: true, ...options });
    context.after(() => page.close());
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith("http") && faults.push(request.url()));
    const playground = new Playground(page);
    await playground.open();
    await steps(playground, context);
    assert.deepEqual(faults, []);
  });
}
