"""Start the product's own commands and drive them in Chromium. The benchmark uses this too."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil

PATIENCE = 240  # seconds; only a fault ever waits this long


class NoBrowserError(Exception):
    pass


@contextmanager
def chromium():
    """Playwright's own Chromium, or else the system's."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise NoBrowserError('Playwright is missing: pip install -e ".[browser]"') from error
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", "google-chrome")
        places = [playwright.chromium.executable_path, *map(shutil.which, names)]
        program = next((place for place in places if place and Path(place).exists()), None)
        if program is None:
            raise NoBrowserError("Chromium is missing: python -m playwright install chromium")
        browser = playwright.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def serve(home, *command):
    """Run `blbf COMMAND` with no user settings and no data. Gives the address that it opens.

    A second server in the same `home` trusts the notebooks that the first one ran.
    """
    token, config, runtime = secrets.token_hex(16), home / "config", home / "runtime"
    config.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(runtime, ignore_errors=True)
    exposed = {"LabApp": {"expose_app_in_browser": True}}  # so that a test can await "Run All"
    (config / "jupyter_server_config.json").write_text(json.dumps(exposed))
    env = {name: value for name, value in os.environ.items() if name != "BLBF_DATA"} | {
        "BLBF_CACHE": str(home / "cache"),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_CONFIG_DIR": str(config),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_TOKEN": token,
    }
    # Not the usual port: another test, or the developer's own JupyterLab, may be about to take it.
    port = 20_000 + secrets.randbelow(10_000)
    arguments = ["-m", "course_tools", *map(str, command), "--no-browser", f"--port={port}"]
    with (home / "server.log").open("wb") as log:
        server = psutil.Popen(
            [sys.executable, *arguments], env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        deadline, address = time.monotonic() + PATIENCE, None
        while address is None:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((home / "server.log").read_text(encoding="utf-8"))
            time.sleep(0.2)
            with suppress(StopIteration, ValueError):
                address = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        yield f"{address}?token={token}"
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [server, *server.children(recursive=True)]
            server.terminate()
            for survivor in psutil.wait_procs(family, timeout=20)[1]:
                survivor.kill()


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve_folder(folder, handler=QuietHandler):
    """The address at which a built site is served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def new_page(browser):
    """A 1280 x 720 page. Any request that would leave this machine is stopped, and is a fault."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE * 1000)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), refuse)
    try:
        yield context.new_page()
    finally:
        context.close()
    assert not outside, f"the page needs the network: {outside}"


class Lab:
    """JupyterLab in a page, with one notebook open at a time."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext")
        self.landed_on = self.on_notebook("panel.context.path")

    def on_notebook(self, script):
        return self.page.evaluate(
            f"async () => {{ const panel = jupyterapp.shell.currentWidget; return {script} }}"
        )

    def command(self, name, **arguments):
        run = "async ([name, options]) => { await jupyterapp.commands.execute(name, options) }"
        self.page.evaluate(run, [name, arguments])

    def theme(self, name):
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def run(self, path):
        """Close the open notebook, open another and run all of it."""
        self.open(path)
        self.command("notebook:run-all-cells")

    def open(self, path):
        """Close the open notebook, and open another with a new kernel."""
        self.page.evaluate("""async () => {
            await jupyterapp.restored;
            for (const panel of [...jupyterapp.shell.widgets("main")]) {
                if (!panel.sessionContext) continue;
                await panel.sessionContext.ready;
                await panel.sessionContext.shutdown();
                panel.dispose();
            }
        }""")
        self.command("docmanager:open", path=path)
        self.page.wait_for_function(
            """(path) => {
                const panel = jupyterapp.shell.currentWidget;
                return panel?.context?.path === path && panel.context.isReady
                    && panel.sessionContext.session?.kernel?.status === "idle";
            }""",
            arg=path,
        )

    def outputs(self):
        """Each output of the open notebook, with the index of its cell."""
        cells = self.on_notebook("panel.model.toJSON().cells")
        return [(i, output) for i, cell in enumerate(cells) for output in cell.get("outputs", [])]

    def cell(self, index):
        """Scroll to a cell, since JupyterLab need not draw those out of sight."""
        self.on_notebook(f"panel.content.scrollToItem({index}, 'start')")
        notebook = self.page.locator("#" + self.on_notebook("CSS.escape(panel.id)"))
        return notebook.locator(f'.jp-Notebook-cell[data-windowed-list-index="{index}"]')

    def panel(self, index):
        return Panel(self.cell(index))

    def broken_formulas(self):
        return self.page.locator("mjx-merror").all_text_contents()

    def explorers(self):
        for index, output in self.outputs():
            if "".join(output.get("data", {}).get("text/plain", "")).startswith("<Explorer "):
                yield self.panel(index)

    def logged(self):
        """What went to the log console, where a callback's stray output and errors end up."""
        self.command("logconsole:open")
        console = self.page.locator(".jp-LogConsolePanel")
        console.wait_for()
        entries = console.locator(".jp-OutputArea-output").all_inner_texts()
        self.command("logconsole:open")
        return entries


class Panel:
    """An explorer on the page."""

    def __init__(self, parent):
        self.root = parent.locator(".blbf-explorer")
        self.image = self.root.locator("img")
        self.sliders = self.root.locator(".noUi-handle")
        self.page = self.root.page
        self.image.wait_for()
        self.wait("image.complete && image.naturalWidth > 0")

    def wait(self, condition):
        self.page.wait_for_function(f"(image) => {condition}", arg=self.image.element_handle())

    def picture(self):
        """The bytes of the SHA-1 digest of the picture's RGBA pixels."""
        self.wait("image.complete")
        return self.image.evaluate("""async (image) => {
            const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight);
            const context = canvas.getContext("2d");
            context.drawImage(image, 0, 0);
            const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
            return [...new Uint8Array(await crypto.subtle.digest("SHA-1", data))];
        }""")

    @contextmanager
    def redrawing(self):
        """Wait, on leaving, until a new picture has arrived."""
        source = self.image.get_attribute("src")
        yield
        self.wait(f"image.src !== {json.dumps(source)} && image.complete")
        self.wait("!image.closest('.blbf-busy')")

    def press(self, label):
        with self.redrawing():
            self.root.get_by_role("button", name=label, exact=True).click()

    def slider(self, label):
        return self.root.locator(".widget-slider", has_text=label).locator(".noUi-handle")

    def nudge(self, slider):
        """Move a slider one stop with the keyboard."""
        at_top = slider.get_attribute("aria-valuenow") == slider.get_attribute("aria-valuemax")
        with self.redrawing():
            slider.press("ArrowLeft" if at_top else "ArrowRight")

    def move_a_slider(self):
        """Nudge the log size, which every picture depends on, or else the first control."""
        if not self.sliders.count():
            with self.redrawing():
                menu = self.root.locator("select").first
                menu.select_option(index=int(menu.evaluate("(menu) => menu.selectedIndex === 0")))
            return
        log_size = self.slider("log size")
        self.nudge((log_size if log_size.count() else self.sliders).first)

    def cut_labels(self):
        return self.root.evaluate("""(root) => {
            const frame = root.getBoundingClientRect();
            const parts = "label, .widget-readout, button";
            return [...root.querySelectorAll(parts)]
                .filter((part) => part.scrollWidth > part.clientWidth + 1
                    || part.getBoundingClientRect().right > frame.right + 1)
                .map((part) => part.textContent);
        }""")

    def problems(self):
        return self.root.locator(".blbf-problem").all_inner_texts()
