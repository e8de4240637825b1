// The grid's filters: their controls, and the rows and columns that match them.
/* global html, isUnexpectedFailure, hasRun, hasUnmet, go, currentView */
/* exported filterControls, matching, CASE_PREFIX */

/**
 * @typedef {object} Matches
 * @property {Case[]} rows
 * @property {Solution[]} columns
 * @property {number} count the number of matching results
 * @property {Result | undefined} mostUrgent
 */

const EVERY_PROBLEM = "*";
/** Before a case's exact name, this selects that case even if a solution has the same name. */
const CASE_PREFIX = "case:";

/**
 * Returns the predicate for the "Show" filter.
 * @param {Run} run
 * @param {string} show
 * @returns {(result: Result) => boolean}
 */
function kindTest(run, show) {
  if (show === "") return () => true;
  // One solution that does not build, or cannot be judged, would otherwise bring in every case.
  if (show === "failures") return (result) => hasRun(result) && isUnexpectedFailure(result);
  if (run.marks.includes(show)) return (result) => result.marks.includes(show);
  return (result) => result.verdict === show;
}

/**
 * Returns the predicate for the "Name" filter. The exact name of a solution or a case selects only that one.
 * Otherwise each word must occur in the name of the case or of the solution.
 * @param {Run} run
 * @param {string} typed
 * @returns {(result: Result) => boolean}
 */
function nameTest(run, typed) {
  if (typed.startsWith(CASE_PREFIX)) return (result) => CASE_PREFIX + result.case.name === typed;
  const folded = typed.trim().toLowerCase();
  if (run.solutions.some((solution) => solution.folded === folded)) return (result) => result.solution.folded === folded;
  if (run.cases.some((testCase) => testCase.folded === folded)) return (result) => result.case.folded === folded;
  const words = folded.split(/\s+/);
  // With one solution, a word from its name would match every result.
  if (run.solutions.length === 1) return (result) => words.every((word) => result.case.folded.includes(word));
  return (result) => words.every((word) => result.case.folded.includes(word) || result.solution.folded.includes(word));
}

/**
 * Returns the problem that the grid shows. A contest's problems share no cases, so the grid shows one at a
 * time unless a filter is set. By default, that is the open result's problem, or else the first with a
 * failure.
 * @param {Run} run
 * @param {View} view
 * @returns {string}
 */
function problemIn(run, view) {
  if (view.problem) return view.problem;
  if (view.name || view.show) return EVERY_PROBLEM;
  const open = run.solutions.find((solution) => solution.name === view.solution);
  const failing = run.results.find(isUnexpectedFailure)?.solution ?? run.tables.find(hasUnmet);
  return (open ?? failing ?? run.solutions[0])?.scope || EVERY_PROBLEM;
}

/**
 * Ranks a result from 0, for a regression, to 3, for one that needs no attention.
 * @param {Result} result
 * @returns {number}
 */
function urgencyOf(result) {
  if (result.marks.includes("regressed")) return 0;
  if (result.verdict === "JE") return 1;
  return result.verdict !== "CE" && isUnexpectedFailure(result) ? 2 : 3;
}

/**
 * Applies the view's filters. Rows with a regression come first. If there is only one solution, rows with a
 * failure come next.
 * @param {Run} run
 * @param {View} view
 * @returns {Matches}
 */
function matching(run, view) {
  const isOfKind = kindTest(run, view.show);
  const hasName = nameTest(run, view.name);
  const problem = problemIn(run, view);
  /** @type {Case[][]} */
  const rowsByUrgency = [[], [], [], []];
  /** @type {Set<Solution>} */
  const solutions = new Set();
  let count = 0;
  /** @type {Result | undefined} */
  let mostUrgent;
  for (const testCase of run.cases) {
    let rowUrgency = Infinity;
    for (const result of testCase.results) {
      if (problem !== EVERY_PROBLEM && result.solution.scope !== problem) continue;
      if (!isOfKind(result) || !hasName(result)) continue;
      const urgency = urgencyOf(result);
      count++;
      solutions.add(result.solution);
      rowUrgency = Math.min(rowUrgency, urgency);
      if (!mostUrgent || urgency < urgencyOf(mostUrgent)) mostUrgent = result;
    }
    if (rowUrgency === Infinity) continue;
    rowsByUrgency[run.solutions.length > 1 ? Math.min(rowUrgency, 1) : rowUrgency].push(testCase);
  }
  const columns = run.solutions.filter((solution) => solutions.has(solution));
  return { rows: rowsByUrgency.flat(), columns, count, mostUrgent };
}

/**
 * Makes the options of the "Show" filter: each verdict and mark that occurs, with its count.
 * @param {Run} run
 * @returns {HTMLOptionElement[]}
 */
function kindOptions(run) {
  /** @type {Map<string, number>} */
  const counts = new Map(["", "regressed", "failures"].map((kind) => [kind, 0]));
  const add = (/** @type {string} */ kind) => counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const isFailure = kindTest(run, "failures");
  counts.set("", run.results.length);
  for (const result of run.results) {
    add(result.verdict);
    if (isFailure(result)) add("failures");
  }
  for (const result of run.results) result.marks.forEach(add);
  /** @type {Record<string, string>} */
  const labels = { "": "everything", failures: counts.has("CE") || counts.has("JE") ? "failures of programs that ran" : "failures" };
  const offered = [...counts].filter(([kind, count]) => count > 0 || kind === "");
  return offered.map(([kind, count]) => html("option", { value: kind }, `${labels[kind] ?? kind.replace("-", " ")} (${count})`));
}

/**
 * @param {Run} run
 * @returns {HTMLElement}
 */
function filterControls(run) {
  const show = html("select", { id: "show" }, ...kindOptions(run));
  show.onchange = () => go({ show: show.value });

  const name = html("input", { id: "name", type: "search", placeholder: "A case or a solution" });
  // A search adds one history entry, and not one for each letter typed.
  name.oninput = () => go({ name: name.value }, { replace: currentView().name !== "" });

  const scopes = [...new Set(run.solutions.map((solution) => solution.scope))].filter(Boolean);
  const options = scopes.map((scope) => html("option", { value: scope }, scope));
  const problem = html("select", { id: "problem" }, html("option", { value: EVERY_PROBLEM }, "all"), ...options);
  problem.onchange = () => go({ problem: problem.value });

  addEventListener("viewchange", () => {
    const view = currentView();
    show.value = view.show;
    problem.value = problemIn(run, view);
    if (name.value !== view.name) name.value = view.name;
  });
  return html(
    "div",
    { class: "filters" },
    html("label", {}, "Show ", show),
    html("label", {}, "Name ", name),
    scopes.length > 1 && html("label", {}, "Problem ", problem),
  );
}
