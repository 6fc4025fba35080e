// Sphinx's search, with the lessons first and excerpts of prose. TAUGHT is filled in by conf.py.
var Scorer = {
  objNameMatch: 11, objPartialMatch: 6, objPrio: { 0: 15, 1: 5, 2: -5 }, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
  score([page, , , , score]) {
    const query = new URLSearchParams(location.search).get("q") ?? "";
    if (TAUGHT[query.trim().toLowerCase()] === page) return score + 1000;
    const lesson = page.match(/^notebooks\/(\d\d)_/);
    // Of two lessons that match alike, the earlier is the likelier to explain the word.
    return lesson ? score + 100 - lesson[1] / 100 : score + 50 * page.startsWith("docs/");
  },
};

const SYMBOLS = {
  delta: "δ", rho: "ρ", pi: "π", lambda: "λ", eta: "η", varepsilon: "ε", Phi: "Φ", sum: "Σ", mid: "|",
  times: "×", cdot: "·", le: "≤", ge: "≥", approx: "≈", sqrt: "√", log: "log", pm: "±", otimes: "⊗",
  lVert: "‖", rVert: "‖", lvert: "|", rvert: "|", min: "min", max: "max", exp: "exp", in: "∈",
};
const plain = (tex) =>
  tex.slice(2, -2).replace(/\\([A-Za-z]+)|\\./g, (_, name) => SYMBOLS[name] ?? "").replace(/[{}_]/g, "");

addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const NOT_PROSE = "div.math, .cell, pre, table, .blbf-frames, .take-away, .headerlink, script, style";
  Search.htmlToText = (text, anchor) => {
    const article = new DOMParser().parseFromString(text, "text/html").querySelector("article.bd-article");
    const part = (anchor && article.querySelector(`[id="${anchor.slice(1)}"]`)?.closest("section, dl")) || article;
    part.querySelectorAll(NOT_PROSE).forEach((node) => node.remove());
    part.querySelectorAll("span.math").forEach((node) => node.replaceWith(plain(node.textContent)));
    for (const line of part.querySelectorAll("p")) if (/^(Previous|Next): /.test(line.textContent)) line.remove();
    return part.textContent.replace(/\s+/g, " ");
  };
});
