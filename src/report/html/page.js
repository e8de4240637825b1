// Reads the embedded data, and runs the change lists, the filters and the grid.
/* global html, detailView, timeChart */

/**
 * @type {{results: [number, string, string, string, boolean, number | null, number | null, number | null][],
 *   details: [number, Detail][], slowest: number[],
 *   changes: [string, number, [number | null, string, string, string][]][]}}
 */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const section = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const ROWS_AT_ONCE = 200;

/** @type {Result[]} Most urgent first. */
const ranked = data.results.map(([id, name, solution, verdict, expected, time, limit, peak]) => {
  return { id, name, solution, verdict, expected, time, limit, peak };
});
const results = [...ranked].sort((left, right) => left.id - right.id);
const byId = new Map(results.map((result) => [result.id, result]));
const details = new Map(data.details);
const solutions = [...new Set(results.map((result) => result.solution))];
const title = (/** @type {string} */ name, /** @type {string} */ solution) =>
  solutions.length > 1 ? `${name} (${solution})` : name;
const isSurprise = (/** @type {Result} */ result) => !["AC", "SKIP"].includes(result.verdict) && !result.expected;

let selected = ranked.find(isSurprise);

/** @param {Result} result */
function select(result) {
  selected = result;
  section("detail").replaceChildren(detailView(result, details.get(result.id)));
  for (const cell of document.querySelectorAll("#grid button")) {
    cell.setAttribute("aria-current", String(cell.getAttribute("data-id") === String(result.id)));
  }
}

/**
 * @param {Result} result
 * @param {Attributes} attributes
 * @param {string} text
 */
function openButton(result, attributes = { class: "link" }, text = title(result.name, result.solution)) {
  const button = html("button", { ...attributes, "data-id": result.id }, text);
  button.onclick = () => {
    select(result);
    section("detail").focus();
    section("detail").onkeydown = (event) => {
      if (event.key === "Escape") button.focus();
    };
  };
  return button;
}

function showChanges() {
  for (const [name, count, items] of data.changes) {
    const lines = items.map(([id, caseName, solution, transition]) => {
      const result = byId.get(id ?? -1);
      return html("li", {}, result ? openButton(result) : title(caseName, solution), `: ${transition}`);
    });
    const more = count > items.length && html("li", {}, `… and ${count - items.length} more`);
    const list = html("details", {}, html("summary", {}, `${count} ${name}`), html("ul", {}, ...lines, more));
    list.open = name === "regressed" && count <= 10;
    section("changes").append(list);
  }
}

/**
 * Cases that share their solutions make one table, so each problem of a contest has its own.
 * @param {Map<string, Result>[]} rows
 */
function gridTable(rows) {
  const columns = solutions.filter((solution) => rows.some((row) => row.has(solution)));
  const heading = html("tr", {}, ...["Case", ...columns].map((name) => html("th", { scope: "col" }, name)));
  const cell = (/** @type {Result | undefined} */ result) => {
    if (!result) return html("td");
    const label = `${result.verdict}${result.expected ? ", expected" : ""}: ${title(result.name, result.solution)}`;
    const attributes = { class: `badge ${result.verdict}`, "aria-label": label, "aria-current": `${result === selected}` };
    return html("td", {}, openButton(result, attributes, result.expected ? `(${result.verdict})` : result.verdict));
  };
  const line = (/** @type {Map<string, Result>} */ row) =>
    html("tr", {}, html("th", { scope: "row" }, [...row.values()][0].name), ...columns.map((name) => cell(row.get(name))));
  return html("table", {}, html("thead", {}, heading), html("tbody", {}, ...rows.map(line)));
}

function showGrid() {
  /** @type {Map<string, Map<string, Result>>} */
  const cases = new Map();
  for (const result of results) cases.set(result.name, (cases.get(result.name) ?? new Map()).set(result.solution, result));
  const verdicts = ["All", "Failures", ...new Set(results.map((result) => result.verdict))];
  const verdict = html("select", { id: "verdict" }, ...verdicts.map((name) => html("option", {}, name)));
  const search = html("input", { id: "search", type: "search", placeholder: "Case or solution" });
  const [grid, count] = [html("div", { id: "grid" }), html("p", { class: "quiet", "aria-live": "polite" })];
  const more = html("button", {}, "Show more");
  const matches = (/** @type {Result} */ result) =>
    (["All", result.verdict].includes(verdict.value) || (verdict.value === "Failures" && isSurprise(result))) &&
    `${result.name} ${result.solution}`.toLowerCase().includes(search.value.toLowerCase());
  const draw = (/** @type {number} */ limit) => {
    const rows = [...cases.values()].filter((row) => [...row.values()].some(matches));
    /** @type {Map<string, Result>[][]} */
    const tables = [];
    for (const row of rows.slice(0, limit)) {
      const previous = tables.at(-1)?.at(-1);
      if (![...row.keys()].some((solution) => previous?.has(solution))) tables.push([]);
      tables.at(-1)?.push(row);
    }
    grid.replaceChildren(...tables.map(gridTable));
    const legend = results.some((result) => result.expected) ? " Expected failures are in brackets." : "";
    count.textContent = `Showing ${Math.min(limit, rows.length)} of ${rows.length} matching cases.${legend}`;
    more.hidden = rows.length <= limit;
    more.onclick = () => draw(limit + ROWS_AT_ONCE);
  };
  verdict.oninput = search.oninput = () => draw(ROWS_AT_ONCE);
  const filters = html("div", { class: "filters" }, html("label", {}, "Verdict ", verdict), html("label", {}, "Name ", search));
  section("cases").append(html("h2", {}, "Cases"), filters, grid, count, more);
  draw(ROWS_AT_ONCE);
}

showChanges();
showGrid();
if (selected) select(selected);
else section("detail").append(html("p", { class: "quiet" }, "Choose a verdict to see its details."));
const slowest = data.slowest.flatMap((id) => byId.get(id) ?? []);
if (slowest.length > 0) section("times").append(timeChart(slowest, openButton));
else section("times").hidden = true;
