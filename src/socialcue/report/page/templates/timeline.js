// Who spoke when, under a failure's player. Times are in seconds from the cue, and the clip starts at `clipS`.
function timeline([firstS, lastS, clipS, ...marks], player, said) {
  const [, responseS, , , , , howToRead, needsCue] = marks;
  let chart = drawn(firstS, lastS, clipS, marks, player);
  if (!player) return [chart, html("p", { class: "muted small" }, howToRead)];
  // A little before the entry, since a clip may end on it.
  const isDue = () => responseS !== null && clipS + player.currentTime >= responseS - 0.08;
  let wasDue = false;
  const follow = () => {
    chart.querySelector(".playhead").style.setProperty("--at", `${percentOf(clipS + player.currentTime, firstS, lastS)}%`);
    said?.classList.toggle("is-due", isDue());
    if (needsCue && isDue() && !wasDue) chime(player);
    wasDue = isDue();
    if (!player.paused) requestAnimationFrame(follow);
  };
  for (const event of ["play", "seeked", "ended"]) player.addEventListener(event, follow);
  player.addEventListener("seeking", () => (wasDue = isDue()));
  player.addEventListener("loadedmetadata", () => {
    const endS = Math.max(clipS + player.duration, responseS ?? firstS);
    // The cue stays in sight, although the clip's clock may end a hair before it.
    if (endS < lastS - 0.1) chart.replaceWith((chart = drawn(firstS, (lastS = Math.abs(endS) < 0.1 ? 0 : endS), clipS, marks, player)));
  });
  player.currentTime = Math.max(firstS - clipS, 0);
  const tips = [howToRead, needsCue && " A chime marks its entry.", " Click the timeline to play from there."];
  return [chart, html("p", { class: "muted small" }, tips)];
}

const percentOf = (atS, firstS, lastS) => 100 * Math.min(Math.max((atS - firstS) / (lastS - firstS), 0), 1);

let speakers;

// A model that only writes makes no sound when it comes in.
function chime({ muted, volume }) {
  speakers ??= new AudioContext();
  const [tone, level] = [new OscillatorNode(speakers, { frequency: 880 }), new GainNode(speakers)];
  level.gain.setValueAtTime(muted ? 0 : 0.25 * volume, speakers.currentTime).setTargetAtTime(0, speakers.currentTime, 0.1);
  tone.connect(level).connect(speakers.destination);
  tone.start();
  tone.stop(speakers.currentTime + 0.6);
}

function drawn(firstS, lastS, clipS, [cue, responseS, response, band, looks, lanes], player) {
  const percent = (atS) => percentOf(atS, firstS, lastS);
  const at = (look, atS, ...text) => html("span", { class: look, style: `--at: ${percent(atS)}%` }, text);
  const across = (look, [startS, endS]) =>
    html("span", { class: look, style: `--at: ${percent(startS)}%; width: ${percent(endS) - percent(startS)}%` });
  const stepS = [1, 2, 5, 10].find((each) => (lastS - firstS) / each <= 8) ?? 10 * Math.ceil((lastS - firstS) / 80);
  const ticks = [];
  for (let atS = Math.ceil(firstS / stepS) * stepS; atS <= lastS; atS += stepS) {
    ticks.push(at("tick", atS, `${atS > 0 ? "+" : atS < 0 ? "−" : ""}${Math.abs(atS)} s`));
  }
  const track = html(
    "div",
    { class: "track" },
    band && across("window", band),
    lanes
      ? lanes.map((spans, side) => html("div", { class: `lane ${side ? "agent" : "caller"}` }, spans.map((span) => across("speech", span))))
      : html("div", { class: "lane" }, looks.map((atS) => at("look", atS))),
    lastS >= 0 && at("cue line", 0),
    responseS !== null && at("response line", responseS),
    player && at("playhead", firstS),
  );
  const told = [cue, response && (responseS ? `${response}, at ${responseS} s` : response)].filter(Boolean).join(". ");
  const chart = html(
    "div",
    { class: "timeline", role: "img", "aria-label": `${told}.` },
    lanes && html("div", { class: "sides" }, html("span", {}, "Caller"), html("span", {}, "Agent")),
    html("div", {}, at("cue label", 0, cue, lastS < 0 && " →")),
    track,
    html("div", {}, response && at("response label", responseS ?? lastS, response)),
    html("div", { class: "ticks" }, ticks),
  );
  if (player) {
    track.classList.add("playable");
    track.addEventListener("click", ({ clientX }) => {
      const { left, width } = track.getBoundingClientRect();
      player.currentTime = Math.max(firstS + ((lastS - firstS) * (clientX - left)) / width - clipS, 0);
      player.play().catch(() => {}); // It is refused only if the card was closed meanwhile.
    });
  }
  return chart;
}
