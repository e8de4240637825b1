// Shows one result: the message, the drawing, the diff and the rest of the evidence.
/* global html, badge, showTime, boardPicture, pathsPicture */
/* exported detailView */

/**
 * @typedef {{id: number, name: string, solution: string, verdict: string, expected: boolean,
 *   time: number | null, limit: number | null, peak: number | null}} Result
 * @typedef {{first_line: number, lines: string[], total_lines: number}} Excerpt
 * @typedef {[number, [boolean, string][]] | null} Side
 * @typedef {{message: string, rule: string | null, line: number | null, diff?: [boolean, Side, Side][],
 *   input?: Excerpt, answer?: number, output?: Excerpt | number, stderr?: string, dialogue?: string[],
 *   picture?: {board?: Board, paths?: Paths}}} Detail
 */

/** @param {[boolean, Side, Side][]} rows */
function diffTable(rows) {
  const cells = (/** @type {Side} */ side, /** @type {string} */ sign) => {
    const pieces = (side?.[1] ?? []).map(([changed, text]) => (changed ? html("mark", {}, text) : text));
    const kind = side && sign ? (sign === "−" ? "wanted" : "got") : "";
    return [html("td", { class: "number" }, side && `${side[0]} ${sign || " "}`), html("td", { class: kind }, ...pieces)];
  };
  const line = (/** @type {[boolean, Side, Side]} */ [differs, left, right]) =>
    html("tr", {}, ...cells(left, differs ? "−" : ""), ...cells(right, differs ? "+" : ""));
  const columns = html("colgroup", {}, ...["number", "", "number", ""].map((kind) => html("col", { class: kind })));
  const heading = html("tr", {}, html("th", { colspan: 2 }, "Expected"), html("th", { colspan: 2 }, "Found"));
  return html("table", { class: "code diff" }, columns, heading, ...rows.map(line));
}

/**
 * @param {string} heading
 * @param {Excerpt} excerpt
 * @param {number | null} faultyLine
 */
function listing(heading, excerpt, faultyLine) {
  const rows = excerpt.lines.map((text, index) => {
    const number = excerpt.first_line + index;
    const label = html("td", { class: "number" }, number === faultyLine && "▶ ", number);
    return html("tr", {}, label, html("td", { class: number === faultyLine ? "got" : "" }, text));
  });
  const leftOut = excerpt.total_lines - rows.length;
  const remark = excerpt.total_lines === 0 ? "Empty." : leftOut > 0 && `Left out: ${leftOut} lines.`;
  const table = html("table", { class: "code" }, html("colgroup", {}, html("col", { class: "number" })), ...rows);
  return html("div", {}, html("h3", {}, heading), table, remark && html("p", { class: "quiet" }, remark));
}

/**
 * @param {Result} result
 * @param {Detail | undefined} detail
 */
function detailView(result, detail) {
  const facts = [
    result.solution,
    result.expected && "expected to fail",
    result.time !== null && showTime(result.time) + (result.limit ? ` of ${showTime(result.limit)}` : ""),
    result.peak !== null && `${(result.peak / 1024).toFixed(1)} MiB`,
  ];
  const heading = html("h2", {}, badge(result.verdict), " ", result.name);
  const view = html("div", {}, heading, html("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")));
  if (!detail) {
    view.append(html("p", {}, result.verdict === "AC" ? "Accepted." : "Left out of this page; see diffs/."));
    return view;
  }
  const block = (/** @type {string} */ title, /** @type {string | undefined} */ text) =>
    text && html("div", {}, html("h3", {}, title), html("pre", {}, text));
  const parts = [
    detail.message && html("pre", { class: "message" }, detail.message),
    detail.rule && html("p", {}, html("strong", {}, "Rule: "), detail.rule),
    detail.diff && diffTable(detail.diff),
    detail.diff &&
      Boolean(detail.answer || detail.output) &&
      html("p", { class: "quiet" }, `Left out: ${detail.answer} lines of the answer, ${detail.output} of the output.`),
    detail.picture?.board && boardPicture(detail.picture.board),
    detail.picture?.paths && pathsPicture(detail.picture.paths, detail.line),
    typeof detail.output === "object" && listing("Output", detail.output, detail.line),
    block("Dialogue (> from the solution, < to it)", detail.dialogue?.join("\n")),
    block("Standard error", detail.stderr),
    detail.input && listing("Input", detail.input, null),
  ];
  return html("div", {}, view, ...parts);
}
