// A slider and two buttons for stepping through a drawing.
/* global html */
/* exported stepper */

/**
 * @param {number} last the steps are 0 to this
 * @param {number} first the step to open at
 * @param {(step: number) => string} draw redraws, and describes the step
 * @returns {HTMLElement}
 */
function stepper(last, first, draw) {
  const slider = html("input", { type: "range", min: 0, max: last, value: first, "aria-label": "Step" });
  const back = html("button", { class: "back" }, "◀ Back");
  const forward = html("button", {}, "Next ▶");
  const caption = html("p", { class: "caption", "aria-live": "polite" });

  /** @param {number} steps */
  function move(steps) {
    slider.valueAsNumber += steps;
    caption.textContent = draw(slider.valueAsNumber);
  }

  back.onclick = () => move(-1);
  forward.onclick = () => move(1);
  slider.oninput = () => move(0);
  move(0);
  return html("div", {}, html("div", { class: "stepper" }, back, slider, forward), caption);
}
