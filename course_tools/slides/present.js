// Runs the deck as soon as it opens, returns to the first slide, and takes the clicker's keys.
// Reloading the page restarts the kernel, runs the deck again and returns to the current slide.

const FORWARD = ["PageDown", "ArrowRight", "ArrowDown", " "];
const BACK = ["PageUp", "ArrowLeft", "ArrowUp"];
const CURTAIN = [".", "b", "B"];

const presenting = () => document.body.dataset.jpDeckMode === "presenting";
const typeOf = (cell) => cell.model.getMetadata("slideshow")?.slide_type;

async function until(find) {
  while (!find()) await new Promise((resolve) => setTimeout(resolve, 50));
  return find();
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const curtain = add(document.body, "div", { id: "blbf-curtain", textContent: "Opening the deck…" });
curtain.onclick = () => (curtain.hidden = true);
const app = await until(() => window.jupyterapp);
await app.restored;
const panel = await until(() => [...app.shell.widgets("main")].find((widget) => widget.sessionContext));
await panel.context.ready;
await panel.sessionContext.ready;
const notebook = panel.content;

// The cells at which a click stops. A cell that continues a slide needs no click of its own.
const indices = (...types) =>
  notebook.widgets.flatMap((cell, i) => (i === 0 || types.includes(typeOf(cell)) ? [i] : []));
const stops = () => indices("slide", "subslide", "fragment");

function step(by) {
  const here = stops().findLastIndex((i) => i <= notebook.activeCellIndex);
  notebook.activeCellIndex = stops()[here + by] ?? stops()[here];
}

const footer = add(document.body, "nav", { id: "blbf-footer" });
add(footer, "button", { textContent: "‹", title: "Back", onclick: () => step(-1) });
const counter = add(footer, "span", {});
add(footer, "button", { textContent: "›", title: "Forward", onclick: () => step(1) });

function count() {
  const slides = indices("slide", "subslide");
  const number = slides.filter((i) => i <= notebook.activeCellIndex).length;
  counter.textContent = `${number} / ${slides.length}`;
}

// A focused control keeps the keys it needs, but never the clicker's. One that got the focus from
// the mouse keeps none, so that the arrows change the slide after a drag.
let byMouse = false;
window.addEventListener("pointerdown", () => (byMouse = true), true);

function onKey(event) {
  if (!presenting() || event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  if (key === "Tab") byMouse = false;
  if (/^(Tab|Shift|F[1-46-9]|F1\d)$/.test(key) || target.closest(".jp-Dialog")) return;
  const needs = target.closest(".jupyter-button, .blbf-controls input, #blbf-footer")
    ? /^(Enter| )$/
    : target.closest(".blbf-controls") && /^(Arrow.*|Home|End|Enter| )$/;
  if (!byMouse && needs && needs.test(key)) return;

  event.preventDefault();
  event.stopImmediatePropagation(); // or a stray key would add, cut or run a cell
  if (!document.body.dataset.blbfDeck) return;
  if (!curtain.hidden) curtain.hidden = true;
  else if (BACK.includes(key) || (key === " " && event.shiftKey)) step(-1);
  else if (FORWARD.includes(key)) step(1);
  else if (key === "Home") notebook.activeCellIndex = 0;
  else if (key === "End") notebook.activeCellIndex = stops().at(-1);
  else if (CURTAIN.includes(key)) Object.assign(curtain, { textContent: "", hidden: false });
  else if (key === "f" || key === "F5") document.documentElement.requestFullscreen();
  else if (key === "Escape" && event.shiftKey) app.commands.execute("deck:stop");
  else if (key === "Escape") notebook.activeCell.node.focus();
}
window.addEventListener("keydown", onKey, true);
// A double click would open the slide's source.
window.addEventListener("dblclick", (event) => presenting() && event.stopPropagation(), true);

const resumeAt = sessionStorage.getItem("blbf-slide");
curtain.textContent = "Running the deck…";
if (resumeAt !== null) await panel.sessionContext.restartKernel();
await until(() => panel.sessionContext.session?.kernel?.status === "idle");
await app.commands.execute("deck:start");
app.shell.activateById(panel.id);
await app.commands.execute("notebook:run-all-cells");

const cells = notebook.widgets.map((cell) => cell.model.toJSON());
const fault = (cell) => cell.outputs?.find((output) => output.output_type === "error");
const failed = cells.findIndex(fault);
notebook.activeCellIndex = failed >= 0 ? failed : Number(resumeAt);
notebook.deselectAll();
notebook.activeCellChanged.connect(() => {
  sessionStorage.setItem("blbf-slide", notebook.activeCellIndex);
  count();
});
sessionStorage.setItem("blbf-slide", Number(resumeAt));
count();

// Outputs are not worth a prompt to save on leaving; edits, made outside the presentation, are.
let edited = false;
panel.model.contentChanged.connect(() => (edited ||= !presenting()));
window.addEventListener("beforeunload", (event) => edited || event.stopImmediatePropagation(), true);

if (failed >= 0) {
  const { ename, evalue } = fault(cells[failed]);
  curtain.textContent = `The deck stopped at cell ${failed + 1}. ${ename}: ${evalue}. ` +
    "Later slides have no pictures. Press any key to go on, then Shift+Esc to edit.";
}
curtain.hidden = failed < 0;
document.body.dataset.blbfDeck = failed < 0 ? "ready" : "failed";

// Say so if the kernel dies: its sliders would otherwise just stop answering.
panel.sessionContext.statusChanged.connect((_, status) => {
  if (!["dead", "autorestarting"].includes(status)) return;
  curtain.textContent = "The kernel stopped. Reload the page (Ctrl+R or ⌘R) to resume here.";
  curtain.hidden = false;
});
