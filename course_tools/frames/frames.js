// Drives the explorers of page.py. Every combination of the controls was drawn, on every log.
function drive(root) {
  const { labels, stops, logs, files, stacks, frames } = JSON.parse(root.querySelector("script").textContent);
  const inputs = [...root.querySelectorAll("input, select")];
  const [image, counter, problem, play] = ["img", "[role=status]", "[role=alert]", "[data-play]"]
    .map((part) => root.querySelector(part));
  const read = () => inputs.map((input) => input.selectedIndex ?? Number(input.value));
  const [opening, description, loaded] = [read(), image.alt, new Map()];
  let [log, playing] = [0, null];
  const frameAt = (places) => frames[places.reduce((at, place, i) => at * stops[i].length + place, log)];
  const first = frameAt(opening);
  files[0] = image.src;

  function load({ file }) {
    if (!loaded.has(file)) {
      const picture = Object.assign(new Image(), { src: files[file] });
      loaded.set(file, picture.decode().then(() => picture));
      loaded.get(file).catch(() => loaded.delete(file));
    }
    return loaded.get(file);
  }

  function preload() {
    read().forEach((place, i, places) => {
      for (const next of [place - 1, place + 1]) if (next in stops[i]) load(frameAt(places.with(i, next)));
    });
  }

  function label() {
    return read().map((place, i) => {
      const [input, text] = [inputs[i], stops[i][place]];
      if (input.type === "range") input.nextElementSibling.textContent = input.ariaValueText = text;
      return `${labels[i]} = ${text}`;
    });
  }

  async function show() {
    const [frame, values] = [frameAt(read()), label()];
    root.classList.add("blbf-loading");
    const picture = await load(frame).catch(() => null); // the old picture stays until then
    if (frame !== frameAt(read())) return;
    problem.textContent = picture ? "" : "That picture could not be loaded. Check your connection, and try again.";
    if (!picture) return; // and the old one stays faded
    if (image.dataset.stack) image.dataset.stack = stacks[frame.stack];
    image.src = picture.src;
    image.alt = frame === first ? description : `${frame.titles}. With ${values.join(", ")}.`;
    root.classList.remove("blbf-loading");
    preload();
  }

  function set(places, number = log) {
    if (number !== log) counter.textContent = `Log ${(log = number) + 1} of ${logs}`;
    inputs.forEach((input, i) => (input[input.type === "range" ? "value" : "selectedIndex"] = places[i]));
    show();
  }

  function stopPlaying() {
    clearInterval(playing);
    playing = null;
    if (play) play.textContent = "▶ Play";
  }

  function startPlaying(i, place = 0) {
    const step = () => (place in stops[i] ? set(read().with(i, place++)) : stopPlaying());
    [play.textContent, playing] = ["Stop", setInterval(step, 500)];
    step();
  }

  for (const input of inputs) input.addEventListener("input", () => (stopPlaying(), show()));
  root.querySelectorAll("input").forEach(followFinger);
  for (const button of root.querySelectorAll("button"))
    button.onclick = () => {
      const { dataset } = button;
      if (button === play && !playing) return startPlaying(Number(dataset.play));
      stopPlaying();
      if ("preset" in dataset) set(JSON.parse(dataset.preset));
      else if ("log" in dataset) set(read(), (log + 1) % logs);
      else if ("reset" in dataset) set(opening, 0);
    };
  for (const control of root.querySelectorAll(":disabled")) control.disabled = false;
  for (const event of ["pointerenter", "focusin"]) root.addEventListener(event, preload, { once: true });
  label();
}

// A finger on the thumb keeps it. A browser would let go, and scroll, if the finger slipped down.
function followFinger(input) {
  let held = false;
  function follow(event) {
    const { left, width } = input.getBoundingClientRect();
    const [x, gap] = [event.changedTouches[0].clientX - left - 8, (width - 16) / input.max]; // a thumb is 16 px
    if (event.type === "touchstart") held = Math.abs(x - input.value * gap) < 24;
    if (!held) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type !== "touchmove") return;
    input.value = Math.round(x / gap);
    input.dispatchEvent(new Event("input"));
  }
  for (const type of ["touchstart", "touchmove", "touchend"])
    input.addEventListener(type, follow, { capture: true, passive: false });
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".blbf-frames").forEach(drive));
