// What a teacher looks into first: the cases that the most solutions failed, and the solutions that did not
// build.
/* global html, section, counted, filterLink, loadDetail, isUnexpectedFailure, hasRun, buildLines, CASE_PREFIX */
/* exported hardestSection, compileErrorsSection */

const MAX_HARDEST = 8;

/**
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function hardestSection(run) {
  // If solutions are meant to fail, a case that many of them fail is nothing to look into.
  if (run.solutions.length < 2 || run.results.some((result) => result.marks.includes("expected"))) return null;
  const cases = [];
  for (const { name, results } of run.cases) {
    const ran = results.filter(hasRun);
    const failed = ran.filter(isUnexpectedFailure).length;
    if (failed > 0) cases.push({ name, failed, ran: ran.length });
  }
  if (cases.length === 0) return null;
  cases.sort((left, right) => right.failed - left.failed);

  const table = html("table", { class: "list" });
  for (const { name, failed, ran } of cases.slice(0, MAX_HARDEST)) {
    const heading = html("th", { scope: "row" }, filterLink({ name: CASE_PREFIX + name, show: "failures" }, name));
    const share = html("span", { class: "share" }, html("span", { style: `width:${(100 * failed) / ran}%` }));
    table.append(html("tr", {}, heading, html("td", {}, share), html("td", {}, `${failed} of ${ran}`)));
  }
  return section("hardest", "The cases that most failed", table, html("p", { class: "quiet" }, "Of the programs that ran."));
}

/**
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function compileErrorsSection(run) {
  /** @type {Map<number, Result[]>} */
  const byLog = new Map();
  for (const result of run.results) {
    if (result.verdict !== "CE" || result.detail === null || !isUnexpectedFailure(result)) continue;
    const sharers = byLog.get(result.detail) ?? [];
    sharers.push(result);
    byLog.set(result.detail, sharers);
  }
  if (byLog.size === 0) return null;
  const logs = [...byLog].map(([number, results]) => foldedLog(run, number, results));
  logs[0].open = run.solutions.length === 1;
  return section("unbuilt", "Did not build", html("div", { class: "scroller" }, ...logs));
}

/**
 * Makes a collapsed compiler's message, which is unpacked when the reader opens it.
 * @param {Run} run
 * @param {number} number the number of the detail that holds the message
 * @param {Result[]} results the results that it caused
 * @returns {HTMLDetailsElement}
 */
function foldedLog(run, number, results) {
  const [{ solution, case: firstCase }] = results;
  const isAll = results.length === solution.results.length;
  const extent = isAll ? "" : `, for ${counted(results.length, "case")} from ${firstCase.name}`;
  const log = html("pre");
  const folded = html("details", {}, html("summary", {}, solution.name + extent), buildLines(run, solution), log);
  folded.ontoggle = async () => {
    log.textContent = (await loadDetail(run, number))?.message ?? "Left out of this page; see diffs/.";
  };
  return folded;
}
