// A table that is too wide for its place becomes a list, in which each cell repeats its column's heading.
function fit(scroller) {
  scroller.classList.remove("stacked");
  scroller.classList.toggle("stacked", scroller.scrollWidth > scroller.clientWidth + 1);
}

const widths = new Map();
const resizing = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (widths.get(target) !== contentRect.width) requestAnimationFrame(() => fit(target));
    widths.set(target, contentRect.width);
  }
});

for (const scroller of document.querySelectorAll(".scroller")) {
  const headings = scroller.querySelector("thead tr")?.cells ?? [];
  for (const cell of scroller.querySelectorAll(":is(tbody, tfoot) td:not(:first-child)")) {
    const heading = document.createElement("div");
    heading.className = "heading";
    heading.append(...(headings[cell.cellIndex]?.cloneNode(true).childNodes ?? []));
    if (!["", "–"].includes(cell.textContent.trim()) || cell.querySelector("audio, video, svg")) cell.prepend(heading);
  }
  resizing.observe(scroller);
}

// A caption that stands beside its plot has room to be open.
for (const caption of document.querySelectorAll("figure:has(> .scatter) figcaption details")) {
  caption.open = getComputedStyle(caption.closest("figure")).display === "grid";
}

// One thing sounds at a time. A muted clip may play beside it, as a camera twin does.
const pauseOthers = ({ target }) => {
  for (const other of document.querySelectorAll("audio, video")) if (other !== target && !other.muted && !target.muted) other.pause();
};
document.addEventListener("play", pauseOthers, { capture: true });
