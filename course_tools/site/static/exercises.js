// The exercises' editors, their saved answers, and the ticks in the contents.
// EXERCISES, from the build, has the runtime's folder and size, and each page's exercises.
(() => {
  const here = document.currentScript.src;
  const root = new URL("..", here);
  const redraws = [];
  const redraw = () => redraws.forEach((each) => each());

  // Saved answers, version 1. Each exercise has its own keys, so two tabs never undo each other:
  // "code", the code that last "passed", and a JSON list of the "earlier" answers that were put by.
  const key = (name, part) => `blbf-answers:1:${root.pathname}:${name}:${part}`;
  const unsaved = new Map(); // what the browser refused to keep

  function recall(name, part) {
    try {
      return unsaved.get(key(name, part)) ?? localStorage.getItem(key(name, part));
    } catch {
      return null;
    }
  }

  function keep(name, part, text) {
    unsaved.set(key(name, part), text);
    try {
      for (const [each, value] of unsaved) {
        localStorage.setItem(each, value); // in order, so an answer is put by before it is replaced
        unsaved.delete(each);
      }
    } catch {
      // The editor says so, and so does the browser before the page is left.
    }
    redraw();
  }

  const isDone = (name) => !!recall(name, "passed") && recall(name, "passed") === recall(name, "code");

  // Python, which starts at the first press. The worker answers the waiting editors in turn.
  const waiting = [];
  let worker, started;

  function stop(verdict) {
    worker?.terminate();
    if (worker) worker.onmessage = worker.onerror = null;
    worker = started = null;
    for (const job of waiting.splice(0)) job.finish({ verdict });
  }

  function fail(cause) {
    const remedy = started
      ? "Python crashed, perhaps for lack of memory. Look for a huge array or an endless recursion,"
      : "Python could not be loaded. Check your connection, or try a newer browser,";
    stop(`${remedy} and press Check again.${cause ? `\n(${cause})` : ""}`);
  }

  function hear({ data }) {
    started ||= data.running;
    if (data.loaded) waiting.forEach((job) => job.loading(data.loaded / EXERCISES.size));
    else if (data.running) waiting[0].running();
    else if (data.result) waiting.shift().finish(data.result);
    else if ("printed" in data) waiting[0]?.print(data.printed);
    else fail(data.failed);
  }

  function submit(job, message) {
    waiting.push(job);
    if (!started) job.loading(0);
    try {
      worker ??= new Worker(new URL("runtime.js", here), { type: "module" });
      Object.assign(worker, { onmessage: hear, onerror: (event) => fail(event.message) });
      worker.postMessage({ ...message, folder: `${root}${EXERCISES.folder}/` });
    } catch (error) {
      fail(error.message);
    }
  }

  // Python's indentation in a plain textarea.
  function helpToType(area, check) {
    const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text); // can be undone
    const lineStart = () => area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;
    const before = () => area.value.slice(lineStart(), area.selectionStart);
    let tabIndents = false; // not for someone who is only tabbing through the page

    function indent(outwards) {
      const [first, start, end] = [lineStart(), area.selectionStart, area.selectionEnd];
      if (start === end && !outwards) return type(" ".repeat(4 - (before().length % 4)));
      const last = `${area.value}\n`.indexOf("\n", Math.max(start, end - 1));
      const old = area.value.slice(first, last);
      const moved = outwards ? old.replace(/^ {1,4}/gm, "") : old.replace(/^(?=.)/gm, "    ");
      if (moved === old) return;
      area.setSelectionRange(first, last);
      type(moved);
      const caret = Math.max(first, start + moved.length - old.length);
      area.setSelectionRange(...(start === end ? [caret, caret] : [first, first + moved.length]));
    }

    area.onpointerdown = () => (tabIndents = true);
    area.onblur = () => (tabIndents = false);
    area.onkeydown = (event) => {
      if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        check();
      } else if (event.key === "Tab" && tabIndents) {
        event.preventDefault();
        indent(event.shiftKey);
      } else if (!["Tab", "Shift"].includes(event.key)) tabIndents = event.key !== "Escape";
    };
    // Not keydown, since a phone's keyboard does not name its keys.
    area.addEventListener("beforeinput", (event) => {
      const line = before();
      if (event.inputType === "insertLineBreak") {
        event.preventDefault();
        type(`\n${line.match(/^ */)[0]}${/^[^#]*:\s*(#.*)?$/.test(line) ? "    " : ""}`);
      } else if (event.inputType === "deleteContentBackward" && /^( {4})+$/.test(line)) {
        if (area.selectionStart === area.selectionEnd) area.selectionStart -= 4;
      }
    });
  }

  function addEditor(box) {
    const { name, above } = box.dataset;
    const part = (suffix) => box.querySelector(`.blbf-${suffix}`);
    const [area, progress] = ["textarea", "progress"].map((tag) => box.querySelector(tag));
    const stub = area.defaultValue;

    function earlier() {
      const text = recall(name, "earlier") ?? "[]";
      try {
        return JSON.parse(text).map(String);
      } catch {
        return [text];
      }
    }

    function say(verdict, traceback = "") {
      const pieces = verdict.replace("\n  ", "\n").split(/`([^`\n]+)`/);
      const element = (text, i) =>
        Object.assign(document.createElement(i % 2 ? "code" : "span"), { textContent: text });
      if (part("verdict").textContent !== verdict) {
        part("verdict").replaceChildren(...pieces.map(element));
      }
      part("traceback").textContent = traceback;
    }

    function check() {
      if (!part("stop").hidden) return;
      if (location.protocol === "file:") return say(SERVE);
      const code = area.value;
      const job = {
        loading(share) {
          const size = `${Math.round(EXERCISES.size / 1e6)} MB`;
          say(share < 1 ? `Loading Python (${size})…` : "Starting Python…");
          progress.hidden = false;
          if (share < 1) progress.value = share;
          else progress.removeAttribute("value");
        },
        running() {
          progress.hidden = true;
          say("Running…");
        },
        print: (text) => part("printed").append(text),
        finish({ passed, verdict, traceback }) {
          if (document.activeElement === part("stop")) part("check").focus();
          part("stop").hidden = progress.hidden = true;
          const stale = code !== area.value && passed !== undefined;
          say(stale ? `Before your last edit:\n${verdict}` : verdict, traceback);
          box.classList.toggle("blbf-right", !!passed && !stale);
          if (passed) keep(name, "passed", code);
          else if (passed === false && recall(name, "passed") === code) keep(name, "passed", "");
        },
      };
      box.classList.remove("blbf-right");
      part("printed").textContent = "";
      part("stop").hidden = false;
      say("Waiting for Python…");
      submit(job, { name, code, above });
    }

    function replace(code, putBy) {
      keep(name, "earlier", JSON.stringify([...new Set(putBy)].filter((each) => each !== stub)));
      keep(name, "code", code);
      part("printed").textContent = "";
      if (part("stop").hidden) say("");
      part(code === stub ? "back" : "again").focus();
    }

    redraws.push(() => {
      const code = recall(name, "code") ?? stub;
      if (area.value !== code) area.value = code;
      // An unseen copy of the lines gives the editor its height, and each line its number.
      const line = (text) => Object.assign(document.createElement("div"), { textContent: text });
      area.previousElementSibling.replaceChildren(...code.split("\n").map(line));
      part("passed").hidden = !isDone(name);
      part("again").hidden = code === stub;
      part("back").hidden = !earlier().length;
      part("unsaved").textContent = unsaved.has(key(name, "code")) ? UNSAVED : "";
      if (box.matches(".blbf-right") && !isDone(name)) {
        box.classList.remove("blbf-right");
        say("");
      }
    });
    area.oninput = () => keep(name, "code", area.value);
    part("check").onclick = check;
    part("stop").onclick = () =>
      stop(started ? "Stopped. Look for a loop that never ends, and press Check again." : "Stopped.");
    part("again").onclick = () => replace(stub, [area.value, ...earlier()]);
    part("back").onclick = () => replace(earlier()[0], [...earlier().slice(1), area.value]);
    helpToType(area, check);
    area.readOnly = part("check").disabled = false;
    if (location.protocol === "file:") say(SERVE);
  }

  function addTick(link) {
    const address = decodeURI(link.href.split(/[?#]/)[0]);
    const names = EXERCISES.pages[address.slice(decodeURI(root.href).length)];
    if (!names) return;
    const tick = link.appendChild(document.createElement("span"));
    Object.assign(tick, { className: "blbf-tick", role: "img" });
    redraws.push(() => {
      const done = names.filter(isDone).length;
      tick.textContent = done === names.length ? "✓" : `${done}/${names.length}`;
      tick.title = tick.ariaLabel = `Exercises done: ${done} of ${names.length}`;
      tick.hidden = !done;
    });
  }

  const SERVE =
    "Python cannot run on a page that was opened from a file. In the site's folder, run " +
    "`python -m http.server`, and open `http://localhost:8000`. Copy over any answer that you type here.";
  const UNSAVED = "This browser refuses to save your answer. Copy it before you leave the page.";

  document.querySelectorAll(".blbf-exercise").forEach(addEditor);
  document.querySelectorAll(".bd-docs-nav a.reference").forEach(addTick);
  for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, redraw);
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
  redraw();
})();
