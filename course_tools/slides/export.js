// Each click reveals the next part: a slide, or an answer.
const parts = [...document.querySelectorAll(".slide, .step")];
const slides = [...document.querySelectorAll(".slide")];
const curtain = document.querySelector("#blbf-curtain");
let position = 0;

function go(to) {
  position = Math.max(0, Math.min(parts.length - 1, to));
  const current = parts[position].closest(".slide");
  parts.forEach((part, i) => {
    part.classList.toggle("reached", i <= position);
    part.classList.toggle("current", part === current);
  });
  const number = slides.indexOf(current) + 1;
  document.querySelector("#blbf-footer span").textContent = `${number} / ${slides.length}`;
  history.replaceState(null, "", `#${number}`);
}

const followAddress = () => go(parts.indexOf(slides[Number(location.hash.slice(1)) - 1]));
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || key === "Shift") return;
  if (!curtain.hidden || [".", "b", "B"].includes(key)) {
    curtain.hidden = !curtain.hidden;
    return event.preventDefault(); // or a focused control would take the key too
  }
  // A focused control keeps its own keys. A clicker's, and Esc, get past it.
  const control = event.target.closest?.(".blbf-frames :is(input, select, button)");
  if (control && !key.startsWith("Page")) {
    if (key === "Escape") control.blur();
    if (control.matches("input, select") || key === " ") return;
  }
  if (["PageUp", "ArrowLeft", "ArrowUp"].includes(key) || (key === " " && event.shiftKey)) go(position - 1);
  else if (["PageDown", "ArrowRight", "ArrowDown", " "].includes(key)) go(position + 1);
  else if (key === "Home") go(0);
  else if (key === "End") go(parts.length);
  else if (key === "f" || key === "F5") document.documentElement.requestFullscreen();
  else return;
  event.preventDefault();
});
// After the mouse has used a control, the arrow keys change the slide again.
addEventListener("pointerup", ({ target }) => target.matches("select, option") || setTimeout(() => target.blur()));
addEventListener("change", ({ target }) => target.matches("select:hover") && target.blur());
followAddress();
