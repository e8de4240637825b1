// Uses the pages that tests/integration/html.rs makes, from the folder that holds them.
// The arguments are the browser and the colour scheme.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, test } from "node:test";
import { visitor } from "./browser.mjs";

const user = await visitor(process.argv[2], process.argv[3]);
const { page } = user;
after(() => user.close());

const ROW_NAMES = "#grid [role=rowheader]";
const COLUMN_NAMES = "#grid [role=columnheader]:not(.name)";
const cell = (name) => `#grid [title*="${name}"][role=gridcell]`;

test("regressions come first, and the address brings a view back", async () => {
  await user.open("gate/index.html");
  await user.sees("header", /Regressed[^]*When\d{4}-[^]*Machine[^]*Commandcasejudge --outputs new --baseline base/);
  await user.sees("#changes h2", /Regressed: 4 results/);
  await user.sees("#changes", /1 removed/);
  await user.sees(ROW_NAMES, /^gentlebots\/exchange\|rush-hour\/board\|rush-hour\/long\|text\/<b>words\|known\/1\|/);
  await user.inspect("regressions");

  await page.select("#show", "regressed");
  await user.search("WORDS");
  await user.sees(ROW_NAMES, /^text\/<b>words$/);
  await page.click(cell("words"));
  await user.sees(".diff mark", /^two\|<\/script><img>$/);
  assert.deepEqual(await user.texts("img, b"), []);
  const address = await page.evaluate(() => location.href);

  await page.click("#changes .chips a");
  await user.sees("#count", /^30 results/);
  await user.sees("#detail", /Failing since \d{4}/);
  for (const comeBack of [() => page.evaluate(() => history.back()), () => user.open(address)]) {
    await comeBack();
    await user.sees("#detail h2", /words/);
    await user.sees(ROW_NAMES, /^text\/<b>words$/);
    assert.deepEqual(await page.$$eval("#show, #name", (all) => all.map((own) => own.value)), ["regressed", "WORDS"]);
  }
});

test("the drawings step through a failure, and say why an answer is -1", async () => {
  await user.open("gate/index.html");
  await user.sees(".caption", /Line 2, the faulty move: robot 1 at \(1 0 0\)/);
  assert.equal((await user.texts(".fault")).length, 4);
  await page.click(".stepper .back");
  await user.sees(".caption", /Line 1: robot 1 at \(0 0 0\)/);

  await page.click(cell("rush-hour/board"));
  await user.sees(".caption", /takes 6 steps/);
  await page.focus("input[type=range]");
  await page.keyboard.press("End");
  await user.sees(".caption", /Step 6 of 6: vehicle 1 right/);
  assert.match(await page.$eval(".vehicle.red", (car) => car.style.transform), /translate\([1-9]\d\dpx/);

  await page.click(cell("rush-hour/long"));
  await user.sees("#detail", /takes 11 steps, and the limit is 10/);
  await user.inspect("board");
});

test("the grid is one stop for Tab, with arrow keys inside", async () => {
  await user.open("gate/index.html");
  await page.focus("#name");
  await page.keyboard.press("Tab");
  assert.equal(await user.focused(), "grid");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await user.sees("#detail:focus h2", /rush-hour\/board/);
  await page.keyboard.press("Escape");
  assert.equal(await user.focused(), "grid");
  await page.keyboard.press("Tab");
  assert.match(await user.focused(), /Back/);
});

test("a class has grades that sort, its hardest cases, and each log once", async () => {
  await user.open("class/index.html");
  await user.sees("#standings thead th", /^Solution\|Verdict\|Score\|easy\|hard$/);
  await user.sees("#hardest tr", /^hard\/1\s*26 of 39/);
  await user.sees("#unbuilt summary", /^broken\.c$/);
  await page.click("#unbuilt summary");
  await user.sees("#unbuilt pre", /undeclared_name/);
  await user.inspect("class");

  await page.click("#standings th:nth-child(3) button");
  await user.sees("#standings tbody tr:first-child", /^broken\.cCE0\/100 pts0\/40 pts0\/60 pts$/);
  await page.click("#standings th:nth-child(3) button");
  await user.sees("#standings tbody tr:first-child", /AC100\/100 pts/);

  await page.select("#show", "failures");
  await user.sees(ROW_NAMES, /^hard\/1\|hard\/2$/);
  await page.select("#show", "");
  await user.search("student1.sh");
  await user.sees(COLUMN_NAMES, /^student1\.sh$/);
  await user.sees("#grid .partial", /◐ WA 15 pts/);
});

test("the grades of a whole class are in view, on screen and on paper", async () => {
  await user.open("class/index.html");
  const clipped = () => page.$eval("#standings .scroller", (box) => box.scrollHeight - box.clientHeight);
  assert.equal((await user.texts("#standings tbody tr")).length, 40);
  assert.equal(await clipped(), 0);
  // Only Chromium can be told to lay the page out for print.
  if (user.name === "chromium") {
    await page.emulateMediaType("print");
    assert.equal(await page.$eval("#standings .scroller", (box) => getComputedStyle(box).overflow), "visible");
    await page.emulateMediaType("screen");
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: user.scheme }]);
  }
});

test("a term's page has each problem's total, the decisions, and no zero for what was not judged", async () => {
  await user.open("term-report/index.html");
  await user.sees("#decisions", /1 student needs a decision[^]*unjudged\.rar,,,,\?,,,$/);
  await user.sees("#standings thead th", /\|Passed\|add\/easy\|add\/hard\|echo\|add total\|Notes$/);
  await user.sees("#standings tbody tr", /^againWA3\/41\/10\/12\/21\/2regraded\|lateWA1\.5\/4 pts \(judged 3\)[^|]*50% penalty“Two days late”/);
  assert.equal((await user.texts("#standings tbody")).join().match(/regraded/g).length, 1);
  await user.inspect("term");
  for (const order of [/^unbuilt\|zero\|late\|again\|unjudged\.rar$/, /^again\|late\|unbuilt\|zero\|unjudged\.rar$/]) {
    await page.click("#standings th:nth-child(3) button");
    await user.sees("#standings tbody th", order);
  }
  await user.sees("#standings tbody tr:last-child td:nth-child(3)", /^no score$/);

  const counts = await user.texts("#hardest td:last-child");
  assert.equal(counts.length, 4);
  for (const [row, count] of counts.entries()) {
    await page.click(`#hardest tr:nth-child(${row + 1}) a`);
    await user.sees("#count", new RegExp(`^${count.split(" ")[0]} results? on 1 case`));
  }

  await user.search("unbuilt");
  await page.select("#show", "CE");
  await page.locator(cell("add/easy/1")).click();
  await user.sees("#detail > div > .build", /Files: p1\.c\nBuilt with: gcc .*p1\.c/);
  await user.sees("#detail .message", /undeclared_name/);
  await user.inspect("unbuilt");
});

test("a crash shows what was expected, and leads to the whole files", async () => {
  await user.open("class/index.html");
  await page.select("#show", "RTE");
  await user.sees("#detail", /Expected output\s*1\s*2[^]*Left out: 90 lines/);
  const addresses = await page.$$eval("#detail .file a", (links) => links.map((link) => link.href));
  assert.deepEqual(addresses.map((address) => existsSync(new URL(address))), [true, true]);
});

test("a contest has a row for each problem, in which a thin margin stands out", async () => {
  await user.open("package/index.html");
  await user.sees("#problems tr:last-child > *", /^second\|1\|2 s\|\d+x\|-\|NO, 2 of 3\|NONE\|none$/);
  await user.open("lazy-package/index.html");
  await user.sees("#problems .alarming", /x, SHORT of 100000x\|NONE$/);
  await user.sees("#standings tbody tr:last-child .quiet", /^skipped$/);
  await user.inspect("lazy-package");
});

test("a package has what was expected beside what happened, and each submission's times", async () => {
  await user.open("package/index.html");
  await user.sees("#standings h2", /^Not as expected: 1 submission$/);
  await user.sees("#standings tbody tr:first-child", /^right\.sh✗ Nomust get WA.*notWA or OLEAC[^|]*% of 2 s/);
  assert.equal((await user.texts("#standings .strip")).length, 5);
  await user.sees(COLUMN_NAMES, /right\.sh/);
  await user.inspect("package");
  await page.select("#problem", "first");
  await user.sees(COLUMN_NAMES, /^accepted\/a\.sh\|wrong_answer\/b\.sh$/);
  await user.sees("#grid .expected", /^\(WA\)/);
});

test("slowdowns, and flaky and reused results, are marked", async () => {
  await user.open("marks/index.html");
  await user.sees("#changes li", /slow 1\.50 times the old CPU time \(99% interval 1\.40 to 1\.60/);
  await user.sees("#show option", /flaky \(1\)\|reused \(1\)/);
  await page.select("#show", "reused");
  await user.sees("#detail", /reused from an earlier run/);
  await user.inspect("marks");
});

test("a large class has every result, and its names stay in view", async () => {
  await user.open("large/index.html");
  await user.sees("#count", /^20,000 results on 500 cases and 40 solutions$/);
  assert.deepEqual(await user.texts("#left-out"), []);
  await page.focus("#grid");
  await page.keyboard.down("Control");
  await page.keyboard.press("End");
  await page.keyboard.up("Control");
  await user.sees(ROW_NAMES, /case-499$/);
  await user.sees(COLUMN_NAMES, /student-39$/);
  const isInView = await page.$eval("#grid", (grid) => {
    const frame = grid.getBoundingClientRect();
    const parts = grid.querySelectorAll(".cursor, [role=row]:last-child .name, .heading > :last-child");
    const boxes = [...parts].map((part) => part.getBoundingClientRect());
    return boxes.map((box) => box.left >= frame.left && box.right <= frame.right + 1 && box.top >= frame.top - 1);
  });
  assert.deepEqual(isInView, [true, true, true]);
  await page.keyboard.press("Enter");
  await user.sees("#detail", /case-499[^]*student-39[^]*line 3/);
});

test("a student's feedback and the holes of a set", async () => {
  await user.open("feedback/student1.sh/feedback.html");
  await user.sees("h1", /^Score: /);
  await user.open("term-feedback/zero/feedback.html");
  await user.sees("section:nth-child(2) h3", /^Arguments\|Input\|The file data\.txt$/);
  await user.sees("section:nth-child(2) pre", /\|-v\|1\n[^]*\n30\|in the file$/);
  await user.sees("section:nth-child(2) .diff td", /^1\|-7\|1\|7\|2\|end\|2\|end$/);
  await user.sees("section:nth-child(2) .got mark", /^7$/);
  await user.inspect("feedback");

  await user.open("strength/index.html");
  await user.sees(".hole .got", />= 10/);
  await user.sees(".hole pre", /^9\|10$/);
  assert.ok(existsSync(new URL(await page.$eval(".hole a", (link) => link.href))));
  await user.inspect("strength");
});
