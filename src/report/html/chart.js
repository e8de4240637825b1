// The slowest results as bars against their time limit.
/* global html, showTime */
/* exported timeChart */

/** The limit stands at this percentage of a bar's width, which leaves room to go past it. */
const LIMIT_AT = 80;

/**
 * @param {Result[]} results
 * @param {(result: Result) => HTMLElement} link
 */
function timeChart(results, link) {
  const rows = results.map((result) => {
    const [time, limit] = [result.time ?? 0, result.limit ?? 1];
    const width = Math.min(100, (time / limit) * LIMIT_AT);
    const bar = html("span", { class: time > limit ? "over" : "", style: `width:${width}%` });
    const track = html("td", { class: "track", style: `--limit:${LIMIT_AT}%` }, bar);
    const figures = `${showTime(time)} of ${showTime(limit)}${time > limit ? ", over" : ""}`;
    return html("tr", {}, html("th", { scope: "row" }, link(result)), track, html("td", { class: "figures" }, figures));
  });
  const caption = html("p", { class: "quiet" }, `The ${rows.length} slowest. The upright line is the limit.`);
  return html("div", {}, html("h2", {}, "Time against the limit"), caption, html("table", { class: "chart" }, ...rows));
}
