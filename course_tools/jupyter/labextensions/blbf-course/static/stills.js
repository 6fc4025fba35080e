// An explorer's output holds a widget and a picture. JupyterLab always chooses the widget, which
// is dead without the kernel that made it. Whenever it is, show the picture and say what to do.

const WIDGET = "application/vnd.jupyter.widget-view+json";
// Not "run this cell": it may need the cells above it, and an error would wipe the picture.
const ADVICE = "This is a still picture. To get the controls, choose Run → Run All Cells.";
const KERNEL_GONE = ["restarting", "autorestarting", "terminating", "dead"];

const watched = new WeakSet(); // notebooks
const orphans = new WeakSet(); // widgets on the page whose kernel has gone

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The picture in an explorer's output. Any other output has none.
function pictureIn(output) {
  const data = ["execute_result", "display_data"].includes(output?.type) ? output.data : {};
  return String(data["text/plain"]).startsWith("<Explorer ") ? data["image/png"] : undefined;
}

function stillOf({ data, metadata }) {
  const { alt = "", width } = metadata["image/png"] ?? {};
  const still = element("figure", { className: "blbf-still", png: data["image/png"] });
  still.classList.toggle("blbf-may-wake", WIDGET in data);
  const src = `data:image/png;base64,${still.png}`;
  still.append(element("figcaption", { textContent: ADVICE }));
  still.append(element("img", { src, alt, ...(width && { width }) }));
  return still;
}

function refresh(panel) {
  const connected = panel.sessionContext.session?.kernel?.connectionStatus === "connected";
  for (const { outputArea } of panel.content.widgets) {
    outputArea?.widgets.forEach(({ node }, index) => {
      const output = outputArea.model.get(index);
      const widget = node.querySelector(".blbf-explorer");
      const wanted = widget && connected && !orphans.has(widget) ? undefined : pictureIn(output);
      const still = node.querySelector(".blbf-still");
      if (still?.png === wanted) return;
      still?.remove();
      if (wanted) node.append(stillOf(output));
    });
  }
}

function watch(panel) {
  watched.add(panel);
  const update = () => panel.isDisposed || refresh(panel);
  const orphan = () => {
    for (const { node } of panel.content.widgets) {
      node.querySelectorAll(".blbf-explorer").forEach((widget) => orphans.add(widget));
    }
    update();
  };
  const { statusChanged, kernelChanged, connectionStatusChanged } = panel.sessionContext;
  statusChanged.connect((_, status) => KERNEL_GONE.includes(status) && orphan(), panel);
  kernelChanged.connect((_, { oldValue }) => oldValue && orphan(), panel);
  connectionStatusChanged.connect(update, panel);
  new MutationObserver(update).observe(panel.node, { childList: true, subtree: true });
  update();
}

export function activate(app) {
  const watchNewNotebooks = () => {
    for (const panel of app.shell.widgets("main")) {
      if (panel.node.matches(".jp-NotebookPanel") && !watched.has(panel)) watch(panel);
    }
  };
  app.shell.currentChanged?.connect(watchNewNotebooks);
  app.restored.then(watchNewNotebooks);
}
