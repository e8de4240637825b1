// Drives the report that tests/integration/html.rs makes. With SCREENSHOTS set to a folder, it saves what it sees.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
const backgrounds = new Set();
for (const [colorScheme, width] of [["light", 1280], ["dark", 375]]) {
  const page = await browser.newPage({ colorScheme, viewport: { width, height: 800 }, reducedMotion: "reduce" });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
  await page.goto(pathToFileURL(process.argv[2]).href);
  const text = (selector) => page.locator(selector).first().innerText();
  const look = async (name) => {
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} fits the screen`);
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  };
  backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
  assert.match(await text("header"), /Regressed[^]*1 AC, 3 WA[^]*3 regressed/);

  assert.match(await text(".caption"), /Line 2, the faulty move: robot 1 at \(1 0 0\)/);
  assert.equal(await page.locator(".fault").count(), 4);
  await look("paths");
  await page.getByRole("button", { name: "Back" }).press("Enter");
  assert.match(await text(".caption"), /Line 1: robot 1 at \(0 0 0\)/);

  await page.getByRole("button", { name: "WA: rush-hour/board" }).press("Enter");
  const redCar = async () => (await page.locator(".vehicle.red").boundingBox()).x;
  const start = await redCar();
  await look("board");
  await page.getByRole("slider").press("End");
  assert.match(await text(".caption"), /Step 6 of 6: vehicle 1 right/);
  assert.ok((await redCar()) > start + 100);
  await page.keyboard.press("Escape");
  assert.equal(await page.evaluate("document.activeElement.ariaLabel"), "WA: rush-hour/board");

  await page.getByLabel("Verdict").selectOption("AC");
  assert.deepEqual(await page.locator("#grid tbody th").allInnerTexts(), ["gentlebots/passes"]);
  await page.getByLabel("Verdict").selectOption("Failures");
  await page.getByLabel("Name").fill("WORDS");
  assert.deepEqual(await page.locator("#grid tbody th").allInnerTexts(), ["text/<b>words"]);
  await page.locator("#grid button").click();
  assert.deepEqual(await page.locator(".diff mark").allInnerTexts(), ["two", "</script><img>"]);
  assert.equal(await page.locator("img, b").count(), 0);
  await look("diff");
  assert.deepEqual(trouble, []);
}
assert.equal(backgrounds.size, 2);
await browser.close();
