// Repairs that ipywidgets offers no option for. `this` is an element inside the explorer.
const root = this.closest(".blbf-explorer");

function tidy() {
  // A readout accepts typing but ignores it, and so could show a value that is not in use.
  for (const readout of root.querySelectorAll(".widget-readout")) readout.contentEditable = false;
  for (const slider of root.querySelectorAll(".widget-slider")) {
    slider.querySelector(".noUi-handle, .ui-slider-handle").ariaLabel = slider.querySelector("label").textContent;
  }
  for (const player of root.querySelectorAll(".widget-play")) {
    const [play, stop] = player.querySelectorAll("button");
    play.title = play.ariaLabel = "Play or pause";
    stop.title = stop.ariaLabel = "Stop, and go back to the first step";
  }
}
root.addEventListener("pointerover", tidy);
root.addEventListener("focusin", tidy);

// Tab selects the code, as a click does, so that it is ready to copy.
root.addEventListener("focusin", ({ target }) => {
  if (target.matches(".blbf-code")) getSelection().selectAllChildren(target);
});

// JupyterLab would take a menu's keys: Down for the next cell, M to turn this one into Markdown.
root.addEventListener("keydown", (event) => {
  const plain = !(event.shiftKey || event.ctrlKey || event.metaKey);
  if (plain && event.target.matches("select")) event.stopPropagation();
  // On the code, it would copy or cut the whole cell.
  if (event.key !== "Enter" && event.target.matches(".blbf-code")) event.stopPropagation();
});
