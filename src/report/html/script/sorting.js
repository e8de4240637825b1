// A table that sorts by any column. The chosen column is kept in the URL.
/* global html, currentView, go */
/* exported sortableTable */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} heading
 * @property {(item: Item) => Child[]} cell
 * @property {(item: Item) => number | string | null} [key] the sort key; a column without one is not sortable
 */

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/**
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns the first one names the row
 * @param {Item[]} items
 * @returns {HTMLElement}
 */
function sortableTable(label, columns, items) {
  const rows = items.map((item) => ({ item, element: tableRow(columns, item) }));
  const headings = columns.map(columnHeading);
  const body = html("tbody");
  /** @type {string | null} */
  let shownSort = null;

  function arrange() {
    const { sort } = currentView();
    if (sort === shownSort) return;
    shownSort = sort;
    const isDownwards = sort.startsWith("-");
    const chosen = columns.findIndex((column) => column.heading === sort.replace(/^[-+]/, ""));
    headings.forEach((heading, index) => {
      if (index === chosen) heading.setAttribute("aria-sort", isDownwards ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    });
    const key = columns[chosen]?.key;
    const sorted = [...rows];
    if (key) sorted.sort((left, right) => compareKeys(key(left.item), key(right.item), isDownwards));
    body.replaceChildren(...sorted.map((row) => row.element));
  }

  arrange();
  addEventListener("viewchange", arrange);
  const table = html("table", { class: "list sortable" }, html("thead", {}, html("tr", {}, ...headings)), body);
  return html("div", { class: "scroller", role: "group", "aria-label": label }, table);
}

/**
 * @template Item
 * @param {Column<Item>[]} columns
 * @param {Item} item
 * @returns {HTMLElement}
 */
function tableRow([first, ...others], item) {
  const cells = others.map((column) => html("td", {}, ...column.cell(item)));
  return html("tr", {}, html("th", { scope: "row" }, ...first.cell(item)), ...cells);
}

/**
 * @param {{heading: string, key?: unknown}} column
 * @returns {HTMLElement}
 */
function columnHeading({ heading, key }) {
  if (!key) return html("th", { scope: "col" }, heading);
  const button = html("button", {}, heading);
  button.onclick = () => go({ sort: currentView().sort === `+${heading}` ? `-${heading}` : `+${heading}` });
  return html("th", { scope: "col" }, button);
}

/**
 * Compares two keys. Rows without a key come last in either direction, apart from those that have one.
 * @param {number | string | null} left
 * @param {number | string | null} right
 * @param {boolean} isDownwards
 * @returns {number}
 */
function compareKeys(left, right, isDownwards) {
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  const sign = isDownwards ? -1 : 1;
  if (typeof left === "number" && typeof right === "number") return (left - right) * sign;
  return NATURAL_ORDER.compare(String(left), String(right)) * sign;
}
