// Builds elements. Text only ever becomes a text node, so nothing from a report can become markup.
/* exported html, svg, badge, showTime, stepper */

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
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
 */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} verdict */
function badge(verdict) {
  return html("span", { class: `badge ${verdict}` }, verdict);
}

/** @param {number} millis */
function showTime(millis) {
  return millis >= 1000 ? `${+(millis / 1000).toFixed(2)} s` : `${+millis.toPrecision(3)} ms`;
}

/**
 * Controls for stepping through 0 to `last`.
 * @param {number} last
 * @param {number} first the step to open at
 * @param {(step: number) => string} draw redraws, and describes the step
 */
function stepper(last, first, draw) {
  const slider = html("input", { type: "range", min: 0, max: last, value: first, "aria-label": "Step" });
  const [back, forward] = [html("button", {}, "◀ Back"), html("button", {}, "Next ▶")];
  const caption = html("p", { class: "caption", "aria-live": "polite" });
  const move = (/** @type {number} */ by) => {
    slider.valueAsNumber += by;
    caption.textContent = draw(slider.valueAsNumber);
  };
  back.onclick = () => move(-1);
  forward.onclick = () => move(1);
  slider.oninput = () => move(0);
  move(0);
  return html("div", {}, html("div", { class: "stepper" }, back, slider, forward), caption);
}
