// The front page's figures. Each has its own copy of the yellow patient, and `data-shows` names its parts.
(() => {
  const data = JSON.parse(document.getElementById("front-data").textContent);
  const ACTIONS = ["rest", "drug", "surgery"];
  const ONE_IN = [100, 70, 50, 30, 20, 15, 10, 7, 5, 4, 3, 2];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const percent = (share) => `${Math.round(100 * share)}%`.replace("-", "−");

  // A patient's height runs from 0 to 3, one unit a treatment. Her area is her weight.
  const place = (severity, height) => [`${100 * severity}%`, `${100 - (100 * height) / 3}%`];
  const radius = (propensity) => `${0.25 / Math.sqrt(propensity)}em`;
  const dots = data.others.sort((a, b) => a.action - b.action || a.severity - b.severity).map(({ severity, action, loss, propensity }, i) => {
    const [x, y] = place(severity, action + 0.17 + 0.66 * ((i * 0.618) % 1)); // neighbours keep apart
    return `<circle cx="${x}" cy="${y}" r="${radius(propensity)}" class="loss-${loss}"/>`;
  });
  const line = (rule) => `M0 ${2.5 - rule[0]}` + [...rule].map((y, x) => `V${2.5 - y}H${x + 1}`).join("");
  const shade = (rule) => [...rule].map((y, x) => `M${x} ${2 - y}h1v1h-1z`).join("");
  const inWords = (rule) =>
    [...rule.matchAll(/(.)\1*/g)].map((run) => `${ACTIONS[run[1]]} from ${run.index / 20}`).join(", ");

  const PARTS = {
    her: `<div class="front-controls">
      <label>Her propensity <input type="range" name="propensity" max="${ONE_IN.length - 1}"
        value="${ONE_IN.indexOf(1 / data.her.propensity)}"><span aria-hidden="true"></span></label>
      <label><input type="checkbox" name="recovered" checked> She recovered</label></div>`,
    penalty: `<div class="front-controls"><label>Penalty λ₁
      <input type="range" name="penalty" max="10" step="0.1" value="0"><span aria-hidden="true"></span></label></div>`,
    risks: `<table class="front-risks"></table>`,
  };
  const picture = (learners) => `
    <div class="front-key" aria-hidden="true"><span><i class="loss-0"></i>recovered</span><span><i class="loss-1"></i>did not</span>
      ${learners.map((name) => `<span><i class="${name}"></i>${name} rule</span>`).join("")}</div>
    <div class="front-plot">
      <div class="front-lanes" aria-hidden="true">${ACTIONS.map((name) => `<span>${name}</span>`).join("")}</div>
      <svg role="img" aria-label="Patients by severity and treatment. Most mild cases rested, and most severe ones had surgery.">
        <svg viewBox="0 0 20 3" preserveAspectRatio="none" aria-hidden="true">
          <path class="front-shade ${learners.at(-1)}"/><path class="front-grid" d="M0 1H20M0 2H20"/>
          ${learners.map((name) => `<path class="front-rule ${name}"/>`).join("")}</svg>
        ${dots.join("")}<circle class="front-her"/></svg>
      <div class="front-handle" tabindex="0" role="slider" aria-valuemin="0" aria-valuemax="1"
        aria-label="The yellow patient. Left and right change her severity, up and down her treatment.">drag</div>
    </div>
    <div class="front-axis" aria-hidden="true"><span>mild</span><span>severity of illness</span><span>severe</span></div>
    <p class="visually-hidden" role="status"></p>`;

  for (const figure of document.querySelectorAll("figure.front")) {
    const parts = figure.dataset.shows.split(" ");
    const learners = parts.includes("penalty") ? ["IPS", "CRM"] : ["IPS"];
    figure.insertAdjacentHTML("afterbegin", picture(learners) + parts.map((part) => PARTS[part]).join(""));
    const find = (selector) => figure.querySelector(selector);
    const handle = find(".front-handle");
    const her = { ...data.her };
    let height = her.action + 0.5, penalty = 0, grip = null;

    function drawHer() {
      const [left, top] = place(her.severity, height);
      const dot = { cx: left, cy: top, r: radius(her.propensity), class: `front-her loss-${her.loss}` };
      for (const name in dot) find(".front-her").setAttribute(name, dot[name]);
      Object.assign(handle.style, { left, top });
      if (Object.keys(her).some((key) => her[key] !== data.her[key])) handle.replaceChildren(); // its hint
      handle.setAttribute("aria-valuenow", her.severity);
      handle.setAttribute("aria-valuetext", `severity ${her.severity.toFixed(2)}, ${ACTIONS[her.action]}`);
    }

    function drawRules() {
      const judged = judgeRules(data.rules, [...data.others, her]);
      let rows = "<tr><td><th>Estimated risk<th>Standard error<th>True risk", words = "";
      for (const name of learners) {
        const { index, estimate, stdError } = chooseRule(judged, name === "CRM" ? penalty : 0);
        const rule = data.rules[index], risk = percent(data.risks[index]);
        find(`.front-rule.${name}`).setAttribute("d", line(rule));
        find(`.front-shade.${name}`)?.setAttribute("d", shade(rule));
        rows += `<tr class="${name}"><th scope="row">${name} rule<td>${percent(estimate)}<td>${percent(stdError)}<td>${risk}`;
        words += `${name} rule: ${inWords(rule)}. True risk ${risk}. `;
      }
      if (parts.includes("risks")) find(".front-risks").innerHTML = rows;
      if (find("[role=status]").textContent !== words) find("[role=status]").textContent = words; // only news is read out
    }

    function readControls() {
      for (const input of figure.querySelectorAll("input")) {
        const show = (text) => input.setAttribute("aria-valuetext", (input.nextSibling.textContent = text));
        if (input.name === "recovered") her.loss = +!input.checked;
        if (input.name === "penalty") show((penalty = +input.value).toFixed(1));
        if (input.name === "propensity") {
          her.propensity = 1 / ONE_IN[input.value];
          show(`1 in ${ONE_IN[input.value]}`);
        }
      }
      drawHer();
      drawRules();
    }

    function move(toSeverity, toHeight) {
      her.severity = Math.round(1000 * clamp(toSeverity, 0.02, 0.98)) / 1000;
      height = clamp(toHeight, 0.2, 2.8);
      her.action = Math.floor(height);
      drawHer();
      drawRules();
    }

    function pointedAt({ clientX, clientY }) {
      const box = find(".front-plot").getBoundingClientRect();
      return [(clientX - box.left) / box.width, (3 * (box.bottom - clientY)) / box.height];
    }

    handle.onpointerdown = (event) => {
      const [x, y] = pointedAt(event);
      grip = [her.severity - x, height - y]; // so that she does not jump to the pointer
      handle.setPointerCapture(event.pointerId);
    };
    handle.onpointermove = (event) => {
      const [x, y] = pointedAt(event);
      if (handle.hasPointerCapture(event.pointerId)) move(x + grip[0], y + grip[1]);
    };
    handle.onkeydown = (event) => {
      const step = { ArrowLeft: [-0.05, 0], ArrowRight: [0.05, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] }[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      move(her.severity + step[0], clamp(her.action + step[1], 0, 2) + 0.5);
    };
    figure.oninput = readControls;
    addEventListener("pageshow", readControls); // Back restores the controls, with no event
    readControls();
  }
})();
