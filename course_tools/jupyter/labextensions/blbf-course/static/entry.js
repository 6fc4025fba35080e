// The course's JupyterLab extension. It is written in the form that JupyterLab loads, a module
// federation container, so nothing is built. It changes what is shown, and never a notebook.
// Browsers keep this file for a year: if you edit it, rename it, in package.json too.
(() => {
  const here = document.currentScript.src;
  const fresh = (name) => new URL(`${name}?${Date.now()}`, here).href; // never a kept copy

  async function plugin(name) {
    const { activate } = await import(fresh(`${name}.js`));
    return { id: `blbf-course:${name}`, autoStart: true, activate };
  }

  async function get() {
    const style = { rel: "stylesheet", href: fresh("course.css") };
    document.head.append(Object.assign(document.createElement("link"), style));
    const plugins = await Promise.all(["stills", "stepping"].map(plugin));
    return () => plugins;
  }

  (window._JUPYTERLAB ??= {})["blbf-course"] = { init() {}, get };
})();
