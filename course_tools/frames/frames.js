// Drives the explorers of page.py. Whatever the controls say is always a frame that was drawn.
function drive(root) {
  const { labels, stops, files, frames } = JSON.parse(root.querySelector("script").textContent);
  const inputs = [...root.querySelectorAll("input, select")];
  const [image, status] = [root.querySelector("img"), root.querySelector("[role=status]")];
  const [newLog, play] = ["new-log", "play"].map((name) => root.querySelector(`[data-${name}]`));
  const LOG = inputs.length; // where a state has the log's number
  const [opening, loaded] = [image.alt, new Map()];
  files[0] = image.src;
  let [wanted, shown, playing] = [frames[0], frames[0], null];

  function load({ file }) {
    if (!loaded.has(file)) {
      const picture = Object.assign(new Image(), { src: files[file] });
      loaded.set(file, picture.decode().then(() => picture));
      loaded.get(file).catch(() => loaded.delete(file));
    }
    return loaded.get(file);
  }

  const differences = (a, b) => [...a.state.keys()].filter((i) => a.state[i] !== b.state[i]);

  // The frame with control i at this stop that disturbs least: the log, before another control.
  function nearest(i, stop) {
    const cost = (frame) =>
      differences(frame, wanted).reduce(
        (sum, j) => sum + (j === LOG ? 10 : 100) + Math.abs(frame.state[j] - wanted.state[j]), 0);
    const candidates = frames.filter((frame) => frame.state[i] === stop);
    return candidates.reduce((best, frame) => (cost(frame) < cost(best) ? frame : best));
  }

  const otherLogs = () =>
    frames.filter((frame) => differences(frame, wanted).join() === `${LOG}`)
      .sort((a, b) => a.state[LOG] - b.state[LOG]);

  function setControls(frame, message) {
    wanted = frame;
    status.textContent = message;
    inputs.forEach((input, i) => {
      const text = stops[i][frame.state[i]];
      if (input.type !== "range") return (input.selectedIndex = frame.state[i]);
      input.value = frame.state[i];
      input.nextElementSibling.textContent = input.ariaValueText = text;
    });
  }

  async function show(frame, message = "") {
    setControls(frame, message);
    root.classList.add("blbf-loading");
    try {
      const picture = await load(frame); // the old picture stays until the new one is ready
      if (wanted !== frame) return;
      [shown, image.src] = [frame, picture.src];
      const values = labels.map((label, i) => `${label} = ${stops[i][frame.state[i]]}`);
      image.alt = frame === frames[0] ? opening : `${frame.titles}. With ${values.join(", ")}.`;
    } catch {
      if (wanted !== frame) return;
      setControls(shown, "That picture could not be loaded. Check your connection, and try again.");
    }
    root.classList.remove("blbf-loading");
    loadNeighbours();
  }

  function loadNeighbours() {
    inputs.forEach((_, i) => {
      for (const stop of [wanted.state[i] - 1, wanted.state[i] + 1])
        if (stop in stops[i]) load(nearest(i, stop));
    });
  }

  function move(i, stop) {
    const frame = nearest(i, stop);
    const others = differences(frame, wanted).filter((j) => j !== i);
    const words = others.map((j) =>
      j === LOG ? "the log changed" : `${labels[j]} went to ${stops[j][frame.state[j]]}`);
    show(frame, words.length ? `That combination was not drawn, so ${words.join(" and ")}.` : "");
  }

  function stopPlaying() {
    clearInterval(playing);
    playing = null;
    if (play) play.textContent = "▶ Play";
  }

  inputs.forEach((input, i) => {
    input.disabled = stops[i].length === 1;
    input.addEventListener("input", () => {
      stopPlaying();
      move(i, input.selectedIndex ?? Number(input.value));
    });
  });
  for (const button of root.querySelectorAll("button")) button.disabled = false;
  for (const button of root.querySelectorAll("[data-frame]"))
    button.onclick = () => (stopPlaying(), show(frames[button.dataset.frame]));
  if (newLog)
    newLog.onclick = () => {
      const logs = otherLogs();
      const next = logs.find((frame) => frame.state[LOG] > wanted.state[LOG]) ?? logs[0];
      if (next) show(next, `Log ${next.state[LOG] + 1} of the ${logs.length + 1} drawn here.`);
      else status.textContent = "Only one log was drawn for these settings. Try a preset.";
    };
  if (play)
    play.onclick = () => {
      if (playing) return stopPlaying();
      const i = Number(play.dataset.play);
      const film = frames.filter((frame) => differences(frame, wanted).every((j) => j === i));
      film.sort((a, b) => a.state[i] - b.state[i]);
      const step = () => (film.length ? show(film.shift()) : stopPlaying());
      [play.textContent, playing] = ["Stop", setInterval(step, 500)];
      step();
    };
  for (const event of ["pointerenter", "focusin"])
    root.addEventListener(event, loadNeighbours, { once: true });
  setControls(frames[0], "");
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".blbf-frames").forEach(drive));
