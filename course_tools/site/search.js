// Sphinx's search, with the lessons first and excerpts of prose. TAUGHT is filled in by conf.py.
var Scorer = {
  objNameMatch: 11, objPartialMatch: 6, objPrio: { 0: 15, 1: 5, 2: -5 }, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
  score([page, , , , score]) {
    if (Object.keys(TAUGHT).some((term) => TAUGHT[term] === page && root(term) === root(QUERY))) return score + 1000;
    const lesson = page.match(/^notebooks\/(\d\d)_/);
    // Of two lessons that match alike, the earlier is the likelier to explain the word.
    return lesson ? score + 100 - lesson[1] / 100 : score + 50 * page.startsWith("docs/");
  },
};

// The course has both British and American spellings, and either one finds both.
const QUERY = new URLSearchParams(location.search).get("q")?.toLowerCase() ?? "";
const spellings = (word) =>
  [["s", "our"], ["z", "or"]].map(([s, our]) =>
    word.replace(/(?<=\w\w[iy])[sz](?=e|ing|ation)/, s).replace(/(?<=behavi|col|fav|neighb)ou?r/, our));
const stem = (word) => new Stemmer().stemWord(word);
const root = (words) => splitQuery(words).map((word) => stem(spellings(word)[0])).join(" ");

const SYMBOLS = {
  gamma: "γ", delta: "δ", varepsilon: "ε", eta: "η", lambda: "λ", mu: "μ", pi: "π", rho: "ρ", sigma: "σ", Phi: "Φ",
  sum: "Σ", prod: "Π", partial: "∂", times: "×", cdot: "·", otimes: "⊗", pm: "±", top: "ᵀ", dots: "…",
  le: "≤", ge: "≥", ne: "≠", approx: "≈", in: "∈", subset: "⊂", mid: "|", lvert: "|", rvert: "|",
  lVert: "‖", rVert: "‖", "|": "‖", ",": " ", ";": " ", "!": "", left: "", right: "",
};
const ACCENTS = { bar: "\u0304", hat: "\u0302", widehat: "\u0302", mathrm: "", mathbb: "", text: "", operatorname: "" };

/** TeX as one line of text. A command that is not listed keeps its name, as \log should. */
function plain(tex) {
  const tokens = tex.match(/\\[A-Za-z]+|\\.|./gs) ?? [];
  const bracketed = (text) => (/^[\p{L}\p{M}\d.]+$/u.test(text) ? text : `(${text})`);
  const group = () => (tokens.length && tokens[0] !== "}" ? next() + group() : (tokens.shift(), ""));
  const argument = () => (tokens[0] === " " && tokens.shift(), next());
  function next() {
    const token = tokens.shift() ?? "", name = token.slice(1);
    if (token === "{") return group();
    if (token === "_") return argument();
    if (token === "^") return `^${bracketed(argument())}`.replace("^ᵀ", "ᵀ");
    if (token[0] !== "\\") return token;
    if (/^[dt]?frac$/.test(name)) return `(${bracketed(argument())}/${bracketed(argument())})`;
    if (name === "sqrt") return `√${bracketed(argument())}`;
    return name in ACCENTS ? argument().replace(/^./u, `$&${ACCENTS[name]}`) : (SYMBOLS[name] ?? name);
  }
  return group();
}

// On the document, and not the window, so that this runs before the search starts.
document.addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const { performTermsSearch, makeSearchSummary } = Search;
  const stems = splitQuery(QUERY).map((word) => [...new Set([word, ...spellings(word)].map(stem))]);
  Search.performTermsSearch = (...terms) => {
    for (const pages of [Search._index.terms, Search._index.titleterms]) {
      for (const alike of stems) {
        const found = alike.flatMap((each) => (Object.hasOwn(pages, each) ? pages[each] : []));
        if (found.length) pages[alike[0]] = found;
      }
    }
    return performTermsSearch(...terms);
  };
  Search.makeSearchSummary = (text, terms, anchor) =>
    makeSearchSummary(text, stems.filter(([typed]) => terms.has(typed)).flat(), anchor);

  const NOT_PROSE = "div.math, .cell, pre, table, .blbf-frames, .take-away, .headerlink, script, noscript, style";
  Search.htmlToText = (text, anchor) => {
    const article = new DOMParser().parseFromString(text, "text/html").querySelector("article.bd-article");
    const part = (anchor && article.querySelector(`[id="${anchor.slice(1)}"]`)?.closest("section, dl")) || article;
    part.querySelectorAll(NOT_PROSE).forEach((node) => node.remove());
    part.querySelectorAll("span.math").forEach((node) => node.replaceWith(plain(node.textContent.slice(2, -2))));
    for (const line of part.querySelectorAll("p")) if (/^(Previous|Next): /.test(line.textContent)) line.remove();
    return part.textContent.replace(/\s+/g, " ");
  };
});
