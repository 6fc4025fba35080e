// On a phone a figure's lettering is tiny: a tap enlarges it, and it then scrolls sideways.
addEventListener("DOMContentLoaded", () => {
  for (const frame of document.querySelectorAll(".blbf-picture")) {
    const button = Object.assign(document.createElement("button"), { className: "blbf-enlarge" });
    const set = (large) => {
      frame.classList.toggle("blbf-large", large);
      button.textContent = large ? "Shrink the picture" : "Enlarge the picture";
    };
    button.onclick = () => set(!frame.classList.contains("blbf-large"));
    frame.onclick = ({ offsetX }) => {
      if (!button.offsetParent) return; // the screen is wide enough
      const place = offsetX / frame.firstChild.clientWidth;
      button.onclick();
      frame.scrollLeft = place * frame.scrollWidth - frame.clientWidth / 2;
    };
    frame.after(button);
    set(false);
  }
});
