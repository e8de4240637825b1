// The tables of grades. For a package's submissions, they also show whether each met its expectation.
/* global html, section, verdictBadge, counted, within, resultLink, filterLink, sortableTable */
/* global slowestOf, shareOfLimit, timeStrip, timeFigures */
/* exported standingsSection, groupsSection, hasUnmet */

/**
 * @typedef {object} Standing
 * @property {string} verdict
 * @property {number} passed
 * @property {number} cases
 * @property {number | null} score the final score
 * @property {number | null} best
 * @property {boolean} adjusted
 * @property {number | null} judged the score before the teacher's adjustments
 *
 * @typedef {object} GradeRow
 * @property {string} solution
 * @property {Standing} total
 * @property {(Standing | null)[]} groups
 * @property {string[]} expected
 * @property {string[]} unmet
 * @property {string[]} notes
 * @property {string[]} builds
 *
 * @typedef {{scope: string, hasPoints: boolean, groups: string[], entries: GradeRow[]}} GradeTable
 */

/**
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function standingsSection(run) {
  const entries = run.tables.flatMap((table) => table.entries);
  const hasExpectations = entries.some((entry) => entry.expected.length > 0);
  if (entries.length <= 1 && !hasExpectations) return null;
  const unmet = entries.filter((entry) => entry.unmet.length > 0).length;
  let heading = "Grades";
  if (hasExpectations) heading = unmet > 0 ? `Not as expected: ${counted(unmet, "submission")}` : "Submissions";

  const view = section("standings", heading);
  const resultsByName = new Map(run.solutions.map((solution) => [solution.name, solution.results]));
  // The problems that need a look come first.
  for (const table of [...run.tables].sort((left, right) => Number(hasUnmet(right)) - Number(hasUnmet(left)))) {
    if (table.scope) view.append(html("h3", {}, table.scope));
    if (!hasExpectations) view.append(html("p", {}, scoreStatistics(table)));
    const rows = [...table.entries].sort((left, right) => Math.sign(right.unmet.length) - Math.sign(left.unmet.length));
    view.append(sortableTable(`Grades ${table.scope}`, standingColumns(table, hasExpectations, resultsByName), rows));
  }
  if (hasExpectations) {
    view.append(html("p", { class: "quiet" }, "Each tick is a case's time, and the upright line is the limit."));
  }
  return view;
}

/**
 * @param {GradeTable} table
 * @returns {boolean}
 */
function hasUnmet(table) {
  return table.entries.some((entry) => entry.unmet.length > 0);
}

/**
 * Gives the mean and the median of a table's scores.
 * @param {GradeTable} table
 * @returns {string}
 */
function scoreStatistics(table) {
  const scores = table.entries.flatMap((entry) => entry.total.score ?? []).sort((left, right) => left - right);
  if (scores.length === 0) return "Nobody has a grade.";
  const mean = scores.reduce((sum, score) => sum + score) / scores.length;
  const median = (scores[(scores.length - 1) >> 1] + scores[scores.length >> 1]) / 2;
  const ungraded = table.entries.length - scores.length;
  const figures = `${scores.length} graded: mean ${Number(mean.toFixed(2))}, median ${Number(median.toFixed(2))}`;
  return ungraded > 0 ? `${figures}; ${ungraded} without a grade.` : `${figures}.`;
}

/**
 * @param {GradeTable} table
 * @param {boolean} hasExpectations
 * @param {Map<string, Result[]>} resultsByName
 * @returns {Column<GradeRow>[]}
 */
function standingColumns(table, hasExpectations, resultsByName) {
  /** @type {Column<GradeRow>[]} */
  const columns = [
    {
      heading: "Solution",
      cell: (entry) => [filterLink({ name: entry.solution }, within(table.scope, entry.solution))],
      key: (entry) => entry.solution,
    },
  ];
  if (hasExpectations) {
    columns.push({ heading: "As expected", cell: metCell, key: (entry) => -entry.unmet.length });
    columns.push({ heading: "Expected", cell: expectedCell, key: (entry) => entry.expected.join() });
  }
  columns.push({
    heading: hasExpectations ? "Got" : "Verdict",
    cell: (entry) => [verdictBadge(entry.total.verdict)],
    key: (entry) => entry.total.verdict,
  });
  if (hasExpectations) columns.push(...timeColumns(table, resultsByName));
  columns.push(standingColumn(table.hasPoints ? "Score" : "Passed", table, (entry) => entry.total));
  table.groups.forEach((group, index) => columns.push(standingColumn(group, table, (entry) => entry.groups[index])));
  if (table.entries.some((entry) => entry.notes.length > 0)) {
    columns.push({ heading: "Notes", cell: (entry) => lines(entry.notes), key: (entry) => entry.notes.join() });
  }
  return columns;
}

/**
 * @param {string[]} texts
 * @returns {HTMLElement[]}
 */
function lines(texts) {
  return texts.map((text) => html("div", { class: "prose" }, text));
}

/**
 * @param {GradeRow} entry
 * @returns {Child[]}
 */
function expectedCell(entry) {
  return entry.expected.length > 0 ? entry.expected.map((text) => html("div", { class: "brief" }, text)) : ["–"];
}

/**
 * @param {GradeRow} entry
 * @returns {Child[]}
 */
function metCell(entry) {
  if (entry.unmet.length > 0) return [html("strong", { class: "bad" }, "✗ No"), ...lines(entry.unmet)];
  if (["JE", "SKIP"].includes(entry.total.verdict)) return [html("span", { class: "odd" }, "not judged")];
  return [entry.expected.length > 0 ? html("span", { class: "good" }, "✓ Yes") : "–"];
}

/**
 * Makes a column of scores, or of the number of cases passed if the table has no points.
 * @template Item
 * @param {string} heading
 * @param {GradeTable} table
 * @param {(item: Item) => Standing | null} standingOf
 * @returns {Column<Item>}
 */
function standingColumn(heading, table, standingOf) {
  return {
    heading,
    cell: (item) => [standingText(standingOf(item), table.hasPoints)],
    key: (item) => {
      const standing = standingOf(item);
      if (!standing || hasNoScore(standing, table.hasPoints)) return null;
      return standing.score ?? standing.passed;
    },
  };
}

/**
 * Whether there is no figure to show. Without points, a count of passed cases will do if they were judged.
 * @param {Standing} standing
 * @param {boolean} hasPoints
 * @returns {boolean}
 */
function hasNoScore({ score, verdict }, hasPoints) {
  return score === null && (hasPoints || ["JE", "SKIP"].includes(verdict));
}

/**
 * @param {Standing | null} standing
 * @param {boolean} hasPoints
 * @returns {Child}
 */
function standingText(standing, hasPoints) {
  if (!standing) return "–";
  const { verdict, passed, cases, score, best, adjusted, judged } = standing;
  if (verdict === "SKIP" && passed === 0 && !adjusted) return html("span", { class: "quiet" }, "skipped");
  if (hasNoScore(standing, hasPoints)) return html("span", { class: "odd" }, "no score");
  const showsPoints = hasPoints || adjusted;
  let text = `${passed}/${cases}`;
  if (showsPoints && (best !== 0 || adjusted)) text = best === null ? `${score} pts` : `${score}/${best} pts`;
  const isShort = (verdict !== "AC" && !adjusted) || (showsPoints && best !== null && (score ?? 0) < best);
  const before = adjusted && html("span", { class: "quiet" }, judged === null ? " (not judged)" : ` (judged ${judged})`);
  const title = `${verdict}: ${passed} of ${counted(cases, "case")}`;
  return html("span", { class: isShort ? "short" : "", title }, text, before);
}

/**
 * Makes the columns for the strip of times and the slowest case, if any result has a time and a limit.
 * @param {GradeTable} table
 * @param {Map<string, Result[]>} resultsByName
 * @returns {Column<GradeRow>[]}
 */
function timeColumns(table, resultsByName) {
  const resultsOf = (/** @type {GradeRow} */ entry) => resultsByName.get(entry.solution) ?? [];
  /** @type {Map<GradeRow, Result | undefined>} */
  const slowest = new Map(table.entries.map((entry) => [entry, slowestOf(resultsOf(entry), 1)[0]]));
  if (![...slowest.values()].some(Boolean)) return [];
  const slowestColumn = {
    heading: "Slowest",
    cell: (/** @type {GradeRow} */ entry) => {
      const result = slowest.get(entry);
      return [result ? resultLink(result, timeFigures(result)) : "–"];
    },
    key: (/** @type {GradeRow} */ entry) => {
      const result = slowest.get(entry);
      return (result && shareOfLimit(result)) ?? -1;
    },
  };
  return [{ heading: "Times", cell: (entry) => [timeStrip(resultsOf(entry))] }, slowestColumn];
}

/**
 * Shows a single solution's grade in each group.
 * @param {Run} run
 * @returns {HTMLElement | null}
 */
function groupsSection(run) {
  const entries = run.tables.flatMap((table) => table.entries);
  if (entries.length !== 1 || entries[0].expected.length > 0) return null;
  const [table] = run.tables;
  const [entry] = entries;
  if (table.groups.length <= 1 && !table.hasPoints) return null;
  /** @typedef {{name: string, standing: Standing | null}} GroupRow */
  const rows = table.groups.map((name, index) => ({ name, standing: entry.groups[index] }));
  /** @type {Column<GroupRow>[]} */
  const columns = [
    { heading: "Group", cell: ({ name }) => [filterLink({ name: name === "." ? "" : `${name}/` }, name)], key: (row) => row.name },
    {
      heading: "Verdict",
      cell: ({ standing }) => [standing && verdictBadge(standing.verdict)],
      key: ({ standing }) => standing?.verdict ?? "",
    },
    standingColumn(table.hasPoints ? "Score" : "Passed", table, (row) => row.standing),
  ];
  const total = html("p", {}, "In all: ", standingText(entry.total, table.hasPoints));
  return section("groups", "Groups", total, rows.length > 0 && sortableTable("Groups", columns, rows));
}
