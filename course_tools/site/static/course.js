// On a phone, a wide picture is redrawn with its panels stacked, as plots/_stacking.py has planned.
addEventListener("DOMContentLoaded", () => {
  const phone = matchMedia("(max-width: 600px)");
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
