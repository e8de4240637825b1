// The panel that shows the open result: its message, drawing, diff and other evidence.
/* global html, verdictBadge, counted, timeFigures, loadDetail, boardPicture, pathsPicture */
/* exported detailView, buildLines */

/**
 * @typedef {{first_line: number, lines: string[], total_lines: number}} Excerpt
 * @typedef {{number: number, pieces: [boolean, string][]} | null} Side a line, whose pieces are marked if they changed
 * @typedef {{differs: boolean, answer: Side, output: Side}} DiffRow
 * @typedef {{rows: DiffRow[], leftOutOfAnswer: number, leftOutOfOutput: number}} Diff
 * @typedef {{name: string, address: string | null}} FileLink
 *
 * @typedef {object} Detail
 * @property {string} message
 * @property {string | null} rule
 * @property {number | null} line
 * @property {string | null} failingSince
 * @property {Diff | null} diff
 * @property {{board?: Board, paths?: Paths} | null} picture
 * @property {string | null} whyNoAnswer
 * @property {Excerpt | null} expected
 * @property {Excerpt | null} output
 * @property {string} dialogue
 * @property {string} stderr
 * @property {string} withheld
 * @property {Excerpt | null} input
 * @property {FileLink | null} inputFile
 * @property {FileLink | null} answerFile
 */

/**
 * The labels of the marks whose names are not clear by themselves.
 * @type {Record<string, string>}
 */
const MEANINGS = {
  expected: "expected to fail",
  partial: "partial score",
  reused: "reused from an earlier run",
  changed: "its input or answer changed",
  "still-failing": "failed in the baseline too",
};

/**
 * @param {Run} run
 * @param {Result} result
 * @returns {Promise<HTMLElement>}
 */
async function detailView(run, result) {
  const facts = [
    result.solution.name,
    result.score !== null && `${result.score} pts`,
    timeFigures(result),
    result.peak !== null && `${(result.peak / 1024).toFixed(1)} MiB`,
  ];
  const marks = result.marks.map((mark) => html("span", { class: "chip" }, MEANINGS[mark] ?? mark));
  const build = buildLines(run, result.solution);
  const isUnbuilt = result.verdict === "CE";
  return html(
    "div",
    {},
    html("h2", {}, verdictBadge(result.verdict), " ", result.case.name),
    html("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    marks.length > 0 && html("p", { class: "chips" }, ...marks),
    result.change && html("p", {}, result.change),
    isUnbuilt && build,
    ...(await evidenceOf(run, result)),
    !isUnbuilt && build && html("details", {}, html("summary", {}, "How it was built and started"), build),
  );
}

/**
 * @param {Run} run
 * @param {Result} result
 * @returns {Promise<Child[]>}
 */
async function evidenceOf(run, result) {
  if (result.detail === null) return [];
  const detail = await loadDetail(run, result.detail);
  if (!detail) return [html("p", { class: "warning" }, "The details were left out to keep this page small; see diffs/.")];
  return [
    detail.failingSince && html("p", {}, `Failing since ${detail.failingSince}`),
    detail.message && html("pre", { class: "message" }, detail.message),
    detail.rule && html("p", {}, html("strong", {}, "Rule: "), detail.rule),
    detail.diff && diffTable(detail.diff),
    detail.whyNoAnswer && html("p", {}, detail.whyNoAnswer),
    detail.picture?.board && boardPicture(detail.picture.board),
    detail.picture?.paths && pathsPicture(detail.picture.paths, detail.line),
    textBlock("Standard error", detail.stderr),
    detail.expected && listing("Expected output", detail.expected, null),
    detail.output && listing("Output", detail.output, detail.line),
    textBlock("Dialogue (> from the solution, < to it)", detail.dialogue),
    textBlock("With the overlay's text, for the teacher", detail.withheld),
    detail.input && listing("Input", detail.input, null),
    fileLine("The whole input", detail.inputFile),
    fileLine("The whole answer", detail.answerFile),
  ];
}

/**
 * @param {Diff} diff
 * @returns {HTMLElement}
 */
function diffTable({ rows, leftOutOfAnswer, leftOutOfOutput }) {
  const columns = ["number", "", "number", ""].map((kind) => html("col", { class: kind }));
  const headings = ["Expected", "Found"].map((name) => html("th", { colspan: 2, scope: "colgroup" }, name));
  const table = html("table", { class: "code diff" }, html("colgroup", {}, ...columns), html("tr", {}, ...headings));
  for (const { differs, answer, output } of rows) {
    table.append(html("tr", {}, ...sideCells(answer, differs ? "wanted" : ""), ...sideCells(output, differs ? "got" : "")));
  }
  const leftOut = `Left out: ${counted(leftOutOfAnswer, "line")} of the answer, ${leftOutOfOutput} of the output.`;
  return html("div", {}, table, leftOutOfAnswer + leftOutOfOutput > 0 && html("p", { class: "quiet" }, leftOut));
}

/**
 * @param {Side} side
 * @param {"wanted" | "got" | ""} kind
 * @returns {HTMLElement[]}
 */
function sideCells(side, kind) {
  if (!side) return [html("td"), html("td")];
  const { number, pieces } = side;
  const sign = { wanted: "−", got: "+", "": " " }[kind];
  const text = pieces.map(([hasChanged, piece]) => (hasChanged ? html("mark", {}, piece) : piece));
  return [html("td", { class: "number" }, `${number} ${sign}`), html("td", { class: kind }, ...text)];
}

/**
 * Shows an excerpt with line numbers, and points at the line that the checker rejected.
 * @param {string} heading
 * @param {Excerpt} excerpt
 * @param {number | null} rejectedLine
 * @returns {HTMLElement}
 */
function listing(heading, excerpt, rejectedLine) {
  const table = html("table", { class: "code" });
  excerpt.lines.forEach((text, index) => {
    const number = excerpt.first_line + index;
    const isRejected = number === rejectedLine;
    const label = html("td", { class: "number" }, isRejected && "▶ ", number);
    table.append(html("tr", {}, label, html("td", { class: isRejected ? "got" : "" }, text)));
  });
  const leftOut = excerpt.total_lines - excerpt.lines.length;
  return html(
    "div",
    {},
    html("h3", {}, heading),
    excerpt.total_lines === 0 ? html("p", { class: "quiet" }, "Empty.") : table,
    leftOut > 0 && html("p", { class: "quiet" }, `Left out: ${counted(leftOut, "line")}.`),
  );
}

/**
 * @param {string} heading
 * @param {string} text
 * @returns {Child}
 */
function textBlock(heading, text) {
  return text && html("div", {}, html("h3", {}, heading), html("pre", {}, text));
}

/**
 * @param {string} label
 * @param {FileLink | null} file
 * @returns {Child}
 */
function fileLine(label, file) {
  if (!file) return null;
  if (file.address === null) return html("p", { class: "quiet" }, `${label}: ${file.name}, which is generated or in an archive`);
  return html("p", { class: "file" }, `${label}: `, html("a", { href: file.address }, file.name));
}

/**
 * Shows the files that a solution was built from, and the commands that built and started it.
 * @param {Run} run
 * @param {Solution} solution
 * @returns {Child}
 */
function buildLines(run, solution) {
  const entry = run.tables.flatMap((table) => table.entries).find((row) => row.solution === solution.name);
  if (!entry || entry.builds.length === 0) return null;
  return html("pre", { class: "build" }, entry.builds.join("\n\n"));
}
