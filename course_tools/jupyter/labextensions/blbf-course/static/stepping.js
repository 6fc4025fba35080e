// Shift+Enter scrolls to the next cell before a figure has appeared, which leaves its title, or an
// explorer's controls, above the screen. Scroll back. Run All, and so the deck, is left alone.

// Each command, and how many cells it moves on from the one that it runs.
const MOVES = {
  "notebook:run-cell": 0,
  "notebook:run-cell-and-select-next": 1,
  "notebook:run-cell-and-insert-below": 1,
};

const pause = () => new Promise((resolve) => setTimeout(resolve, 50));

async function reveal(notebook, moved) {
  const active = notebook.activeCell;
  const cell = notebook.widgets[notebook.activeCellIndex - moved];
  if (!cell?.outputArea?.model.toJSON().some(({ data }) => data?.["image/png"])) return;
  // A widget follows its cell's reply. Give up if it never comes, or the student has moved on.
  for (let tries = 0; tries < 200 && notebook.activeCell === active; tries++) {
    const picture = cell.node.querySelector(".blbf-explorer img, .jp-RenderedImage img");
    await pause();
    if (picture?.naturalWidth && picture.height) {
      const { node } = cell.outputArea;
      node.scrollIntoView({ block: "nearest" });
      (node.querySelector(".blbf-controls") ?? picture).scrollIntoView({ block: "nearest" }); // if too tall
      return;
    }
  }
}

export function activate(app) {
  app.commands.commandExecuted.connect(async (_, { id, result }) => {
    if (!(id in MOVES)) return;
    const notebook = app.shell.currentWidget?.content;
    await result.catch(() => {}); // JupyterLab reports a failure itself
    if (notebook?.widgets && !notebook.isDisposed) reveal(notebook, MOVES[id]);
  });
}
