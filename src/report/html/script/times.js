// Shows how close results came to their time limits.
/* global html, svg, section, showTime, resultLink */
/* exported slowestOf, shareOfLimit, timeStrip, timeFigures, slowestSection */

const STRIP_WIDTH = 180;
/** The x position of the limit in a strip. The space to its right is for times over the limit. */
const LIMIT_AT = 120;
const MAX_SLOWEST = 10;

/**
 * Returns the result's time as a fraction of its limit, or null if either is unknown.
 * @param {Result} result
 * @returns {number | null}
 */
function shareOfLimit(result) {
  if (result.time === null || !result.case.limit) return null;
  return result.time / result.case.limit;
}

/**
 * Returns the `count` results that used the largest fraction of their time limit, slowest first.
 * @param {Result[]} results
 * @param {number} count
 * @returns {Result[]}
 */
function slowestOf(results, count) {
  /** @type {{result: Result, share: number}[]} */
  const slowest = [];
  for (const result of results) {
    const share = shareOfLimit(result);
    if (share === null || share <= (slowest[count - 1]?.share ?? -1)) continue;
    slowest.push({ result, share });
    slowest.sort((left, right) => right.share - left.share);
    slowest.splice(count);
  }
  return slowest.map(({ result }) => result);
}

/**
 * Draws a tick for each result's time, on a bar that reaches to the slowest. A vertical line marks the limit.
 * @param {Result[]} results
 * @returns {SVGElement}
 */
function timeStrip(results) {
  /** @type {Set<number>} */
  const positions = new Set();
  for (const result of results) {
    const share = shareOfLimit(result);
    if (share !== null) positions.add(Math.min(STRIP_WIDTH - 2, Math.ceil(share * LIMIT_AT)));
  }
  const ticks = (/** @type {boolean} */ isOver) =>
    [...positions].map((x) => (x > LIMIT_AT === isOver ? `M${x} 4v10` : "")).join("");
  return svg(
    "svg",
    { class: "strip", viewBox: `0 0 ${STRIP_WIDTH} 18`, "aria-hidden": "true" },
    svg("rect", { class: "allowed", y: 4, width: LIMIT_AT, height: 10 }),
    svg("rect", { class: "reach", y: 8, width: Math.max(0, ...positions), height: 2 }),
    svg("path", { class: "under", d: ticks(false) }),
    svg("path", { class: "over", d: ticks(true) }),
    svg("path", { class: "limit", d: `M${LIMIT_AT} 0v18` }),
  );
}

/**
 * Formats a time against its limit, such as "250 ms, 25% of 1 s".
 * @param {Result} result
 * @returns {string}
 */
function timeFigures(result) {
  const share = shareOfLimit(result);
  if (share === null) return result.time === null ? "" : showTime(result.time);
  const percent = share < 0.01 ? "under 1" : Math.round(share * 100);
  return `${showTime(result.time ?? 0)}, ${percent}% of ${showTime(result.case.limit ?? 0)}`;
}

/**
 * Lists the slowest cases of a single solution. With several solutions, the table of grades shows the times.
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function slowestSection(run) {
  const slowest = run.solutions.length === 1 ? slowestOf(run.results, MAX_SLOWEST) : [];
  if (slowest.length === 0) return null;
  const table = html("table", { class: "list" });
  for (const result of slowest) {
    const name = html("th", { scope: "row" }, resultLink(result, result.case.name));
    table.append(html("tr", {}, name, html("td", {}, timeStrip([result])), html("td", {}, timeFigures(result))));
  }
  return section("times", "The slowest cases", table, html("p", { class: "quiet" }, "The upright line is the time limit."));
}
