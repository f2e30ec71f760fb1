// A conversation's player moves its playhead, and a click on its timeline or on a turn's number plays from there.
for (const talk of document.querySelectorAll(".conversation:has(audio)")) {
  const [player, track, playhead] = ["audio", ".track", ".playhead"].map((part) => talk.querySelector(part));
  const playFrom = (atS) => {
    player.currentTime = atS;
    player.play().catch(() => {}); // It is refused only if it was paused meanwhile.
  };
  const follow = () => {
    playhead.hidden = false;
    playhead.style.setProperty("--at", `${(100 * player.currentTime) / talk.dataset.seconds}%`);
    if (!player.paused) requestAnimationFrame(follow);
  };
  for (const event of ["play", "seeked"]) player.addEventListener(event, follow);
  talk.addEventListener("toggle", () => talk.open || player.pause());
  track.classList.add("playable");
  track.addEventListener("click", ({ clientX }) => {
    const { left, width } = track.getBoundingClientRect();
    playFrom((talk.dataset.seconds * (clientX - left)) / width);
  });
  for (const turn of talk.querySelectorAll("[data-from]")) {
    const [number, button] = [turn.querySelector(".number"), document.createElement("button")];
    Object.assign(button, { className: "number", textContent: number.textContent, ariaLabel: `Play turn ${number.textContent}` });
    button.addEventListener("click", () => playFrom(Number(turn.dataset.from)));
    number.replaceWith(button);
  }
}
