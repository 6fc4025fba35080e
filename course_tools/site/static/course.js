// On a phone, what is side by side is stacked.
const phone = matchMedia("(max-width: 600px)");

// Two formulas on one line get a line each. This event comes just before MathJax reads them.
document.addEventListener("readystatechange", () => {
  for (const math of phone.matches ? document.querySelectorAll("div.math") : []) {
    const [, tex] = math.textContent.match(/^\s*\\\[([^&]*\\qquad[^&]*)\\\]\s*$/) ?? [];
    if (tex) math.textContent = `\\[\\begin{gathered}${tex.replaceAll("\\qquad", "\\\\[1ex]")}\\end{gathered}\\]`;
  }
}, { once: true });

// A wide picture is redrawn in pieces, as plots/_stacking.py has planned.
addEventListener("DOMContentLoaded", () => {
  for (const image of document.querySelectorAll(".blbf-picture img[data-stack]")) {
    const canvas = Object.assign(document.createElement("canvas"), { ariaHidden: "true" });
    const draw = () => {
      if (!phone.matches) return;
      const [size, ...pieces] = image.dataset.stack.split(",").map((p) => p.split(" ").map(Number));
      [canvas.width, canvas.height] = size;
      if (image.naturalWidth)
        for (const [x, y, w, h, left, top] of pieces)
          canvas.getContext("2d").drawImage(image, x, y, w, h, left, top, w, h);
    };
    image.after(canvas);
    image.addEventListener("load", draw);
    phone.addEventListener("change", draw);
    draw();
  }
});
