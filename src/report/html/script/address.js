// The page's state (filters, sort order and open result) is kept in the URL's fragment, so that a link, a
// reload and Back all restore it. Controls call `go`, and each part of the page redraws on the `viewchange`
// event.
/* global html */
/* exported currentView, go, resultLink, filterLink, viewOf */

/**
 * What the reader has chosen. An empty string means no choice.
 * @typedef {object} View
 * @property {string} case the case of the open result
 * @property {string} solution the solution of the open result
 * @property {string} show a verdict, a mark or "failures"
 * @property {string} name the text of the "Name" filter
 * @property {string} problem
 * @property {string} sort a column of the grades, after "+" for ascending order or "-" for descending
 */

/** @type {View} */
const NO_CHOICE = { case: "", solution: "", show: "", name: "", problem: "", sort: "" };

/**
 * Reads the view from the URL.
 * @returns {View}
 */
function currentView() {
  return { ...NO_CHOICE, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * @param {Partial<View>} view
 * @returns {string}
 */
function addressOf(view) {
  const chosen = Object.entries(view).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(chosen)}`;
}

/**
 * Applies `changes` to the URL, and tells the page to redraw.
 * @param {Partial<View>} changes
 * @param {{replace?: boolean, focus?: string}} how `replace` adds no history entry; `focus` is an element's id
 */
function go(changes, { replace = false, focus = "" } = {}) {
  const address = addressOf({ ...currentView(), ...changes });
  if (replace || address === location.hash) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  dispatchEvent(new CustomEvent("viewchange", { detail: focus }));
}

/**
 * Makes a link that applies `changes` to the current view, and then focuses the element with the id `focus`.
 * @param {Partial<View>} changes
 * @param {string} focus
 * @param {string} text
 * @returns {HTMLElement}
 */
function viewLink(changes, focus, text) {
  const link = html("a", { href: addressOf(changes) }, text);
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes, { focus });
  };
  return link;
}

/**
 * Returns the part of a view that opens this result.
 * @param {Result} result
 * @returns {Partial<View>}
 */
function viewOf(result) {
  return { case: result.case.name, solution: result.solution.name };
}

/**
 * @param {Result} result
 * @param {string} text
 * @returns {HTMLElement}
 */
function resultLink(result, text) {
  return viewLink(viewOf(result), "detail", text);
}

/**
 * Makes a link that shows the grid with these filters and no others.
 * @param {Partial<View>} filters
 * @param {string} text
 * @returns {HTMLElement}
 */
function filterLink(filters, text) {
  return viewLink({ case: "", solution: "", show: "", name: "", problem: "", ...filters }, "grid", text);
}
