// Helpers for building elements and formatting numbers. Strings only ever become text nodes, so nothing from
// a report can become markup.
/* exported html, svg, section, verdictBadge, showTime, counted, within */

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * Sets an element's attributes and appends its children.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children those that are null, undefined or false are left out
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {SVGElement}
 */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} id
 * @param {string} heading
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
function section(id, heading, ...children) {
  return html("section", { id }, html("h2", {}, heading), ...children);
}

/**
 * @param {string} verdict
 * @returns {HTMLElement}
 */
function verdictBadge(verdict) {
  return html("span", { class: `badge verdict ${verdict}` }, verdict);
}

/**
 * @param {number} millis
 * @returns {string}
 */
function showTime(millis) {
  if (millis >= 999.5) return `${Number((millis / 1000).toFixed(2))} s`;
  return `${Number(millis.toPrecision(millis < 10 ? 2 : 3))} ms`;
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Shortens a case's or a submission's name by dropping its problem's folder and `submissions/`.
 * @param {string} scope
 * @param {string} name
 * @returns {string}
 */
function within(scope, name) {
  const rest = name.startsWith(`${scope}/`) ? name.slice(scope.length + 1) : name;
  return rest.replace(/^submissions\//, "");
}
