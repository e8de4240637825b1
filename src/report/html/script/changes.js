// The section that lists regressions, and links to the other changes since the baseline.
/* global html, section, verdictBadge, counted, titleOf, resultLink, filterLink */
/* exported changesSection */

const MAX_LISTED_CHANGES = 10;
const OTHER_CHANGES = ["fixed", "improved", "flaky", "added", "renamed", "changed", "still-failing"];

/**
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function changesSection(run) {
  const regressed = run.results.filter((result) => result.marks.includes("regressed"));
  const slower = run.results.filter((result) => result.marks.includes("slower"));
  if (!run.baseline && slower.length === 0) return null;
  const onlySlower = slower.filter((result) => !result.marks.includes("regressed"));
  const heading = regressed.length > 0 ? `Regressed: ${counted(regressed.length, "result")}` : "No case regressed";
  return section(
    "changes",
    heading,
    /** Lists the first few of `results`, with a link that filters the grid to all those with this mark. */
    changeList(run, regressed, "regressed"),
    onlySlower.length > 0 && html("h3", {}, "Slower, which did not fail the run"),
    changeList(run, onlySlower, "slower"),
    ...(run.baseline ? againstBaseline(run, run.baseline) : []),
  );
}

/**
 * @param {Run} run
 * @param {Result[]} results
 * @param {string} mark
 * @returns {HTMLElement | null}
 */
function changeList(run, results, mark) {
  if (results.length === 0) return null;
  const listed = withEachLogOnce(results).slice(0, MAX_LISTED_CHANGES);
  const list = html("ul", { class: "plain" });
  for (const result of listed) {
    const change = html("span", { class: "quiet" }, result.change);
    list.append(html("li", {}, verdictBadge(result.verdict), " ", resultLink(result, titleOf(run, result)), " ", change));
  }
  if (listed.length < results.length) {
    list.append(html("li", {}, filterLink({ show: mark }, `Show all ${results.length}`)));
  }
  return list;
}

/**
 * Keeps only the first result for each compiler's message, since one message fails every case.
 * @param {Result[]} results
 * @returns {Result[]}
 */
function withEachLogOnce(results) {
  const logs = new Set();
  return results.filter((result) => {
    if (result.verdict !== "CE") return true;
    const isFirst = !logs.has(result.detail);
    logs.add(result.detail);
    return isFirst;
  });
}

/**
 * @param {Run} run
 * @param {Baseline} baseline
 * @returns {Child[]}
 */
function againstBaseline(run, baseline) {
  const links = html("p", { class: "chips" });
  for (const mark of OTHER_CHANGES) {
    const count = run.results.filter((result) => result.marks.includes(mark)).length;
    if (count > 0) links.append(filterLink({ show: mark }, `${count} ${mark.replace("-", " ")}`));
  }
  const unmet = baseline.newlyUnmet.join(", ");
  return [
    unmet && html("p", { class: "warning" }, `No longer as expected: ${unmet}`),
    removedList(baseline),
    html("p", { class: "quiet" }, `Against the baseline: ${baseline.summary}`),
    links.hasChildNodes() && links,
  ];
}

/**
 * @param {Baseline} baseline
 * @returns {HTMLElement | null}
 */
function removedList({ removed, removedCount }) {
  if (removedCount === 0) return null;
  const items = removed.map((name) => html("li", {}, name));
  const more = removedCount > removed.length && html("li", {}, `… and ${removedCount - removed.length} more`);
  const list = html("details", {}, html("summary", {}, `${removedCount} removed`), html("ul", {}, ...items, more));
  list.open = removedCount <= MAX_LISTED_CHANGES;
  return list;
}
