// Keeping, correcting or rejecting items. The result is the suite itself, as it was reviewed.

const { suite } = JSON.parse($("mode").textContent);
const VERDICTS = { keep: "Keep", reject: "Reject" };
const [RIGHT_FACE, WRONG_FACE] = ["The face is confirmed.", "The voice is bound to the wrong face."];
const isCorrection = (value) => !Object.hasOwn(VERDICTS, value);
const verdictText = (value) => (isCorrection(value) ? `Correct to ${value}` : VERDICTS[value]);
const labelOf = (task) => task.correctable?.values[task.label];

/** A verdict is on a label. If that has changed, the item is open again, unless it changed as the person said. */
function given(task, whose) {
  const entry = whose.get(task.key);
  if (entry.value === undefined || entry.label === task.label) return entry;
  return { ...entry, value: entry.value === labelOf(task) ? "keep" : undefined };
}

function choices(task) {
  const corrections = task.correctable?.values.filter((value) => value !== labelOf(task)) ?? [];
  return [...Object.keys(VERDICTS), ...corrections].map((value) => [value, verdictText(value)]);
}

function reviewed(item, { task, value, words }) {
  // Nobody has seen the words of an item that was kept with its face.
  if (words === RIGHT_FACE) return item;
  const tags = Object.entries(item.tags ?? {})
    .filter(([tag]) => !(isCorrection(value) && task.correctable.derived_tags.includes(tag)))
    .map(([tag, text]) => [tag, text === "model-labelled" ? "reviewed" : text]);
  const correction = isCorrection(value) && { [task.correctable.field]: value };
  return { ...item, ...correction, ...(item.tags && { tags: Object.fromEntries(tags) }) };
}

function result() {
  const verdicts = new Map(done().map((verdict) => [verdict.task.id, verdict]));
  const origin = { ...suite.origin, [`reviewed by ${work.rater}`]: `${verdicts.size} of ${suite.items.length} items` };
  for (const [id, { task, value, words }] of verdicts) {
    if (value === "reject") origin[`rejected ${id}`] = words;
    if (isCorrection(value)) origin[`corrected ${id}`] = `from ${labelOf(task)} to ${value}`;
  }
  // A camera twin means something only beside the other of its pair.
  const twins = suite.items.filter(({ twin, tags }) => twin && tags?.factor === "camera");
  const broken = new Set(twins.filter(({ id }) => verdicts.get(id)?.value === "reject").map(({ twin }) => twin));
  for (const { id, twin } of twins) if (broken.has(twin)) origin[`rejected ${id}`] ??= "Its twin was rejected.";
  const kept = suite.items.filter(({ id }) => !Object.hasOwn(origin, `rejected ${id}`));
  const items = kept.map((item) => (verdicts.has(item.id) ? reviewed(item, verdicts.get(item.id)) : item));
  return { format: suite.format, name: suite.name, notes: suite.notes, origin, items };
}

function optionRow(text, isLabel) {
  const row = element("li", text, isLabel ? "label" : "");
  if (isLabel) row.append(" ", element("span", "the label", "pill"));
  return row;
}

/** Says what is playing, where an item has more than its clip. */
function showSide() {
  const task = tasks[at];
  const isSequel = Boolean(task?.sequel) && player.clip.src === task.sequel.src;
  $("side").hidden = !isSequel && !task?.sound;
  if (task?.sound) $("side").textContent = isSequel ? `the ${task.sound}` : `before the ${task.sound}`;
  else $("side").textContent = player.media.currentTime < task?.cut_s ? "before the cut" : "after the cut";
}

/** The tasks of each face that `build` bound to a voice. */
const faces = new Map();
for (const task of tasks.filter(({ face }) => face)) faces.set(task.face, [...(faces.get(task.face) ?? []), task]);

/** A click on one face can change the counts of the others. */
let faceStates = [];

function faceCard([name, own]) {
  const sample = own.find((task) => task.is_close && task.clip.src) ?? own[0];
  const video = Object.assign(document.createElement("video"), { controls: true, playsInline: true, preload: "metadata" });
  if (sample.clip.src) video.src = `${sample.clip.src}#t=${(sample.focus ?? [0]).join(",")}`;
  const state = element("p", "", "muted small");
  const naming = tasks.filter((task) => task.face !== name && task.names.includes(name));
  const showState = () => {
    const chosen = work.get(pageKey).faces?.[name];
    ["keep", "reject"].forEach((value, index) => (actions.children[index].ariaPressed = chosen === value));
    const count = (value) => own.filter((task) => given(task, work).value === value).length;
    const others = naming.filter((task) => given(task, work).words === WRONG_FACE).length;
    state.textContent =
      `${counted(own.length, "item")}: ${count("keep")} kept and ${count("reject")} rejected.` +
      (others && chosen === "reject" ? ` Also rejected for naming this person: ${others}.` : "");
  };
  const settle = (value) => () => {
    work.update(pageKey, { faces: { ...work.get(pageKey).faces, [name]: value } });
    const settled = work.get(pageKey).faces;
    for (const task of [...own, ...naming]) {
      const earlier = given(task, work);
      const isSpoilt = [task.face, ...task.names].some((face) => settled[face] === "reject");
      const isByFace = earlier.value === undefined || [RIGHT_FACE, WRONG_FACE].includes(earlier.words);
      const verdict = isSpoilt ? ["reject", WRONG_FACE] : settled[task.face] === "keep" ? ["keep", RIGHT_FACE] : [undefined, ""];
      // A verdict on the item itself stands, unless it keeps an item that a wrong face spoils.
      if (isByFace || (isSpoilt && earlier.value === "keep")) work.update(task.key, { value: verdict[0], words: verdict[1], label: task.label });
    }
    hasUnsaved = true;
    for (const show of faceStates) show();
    showTally();
  };
  const [card, actions] = [element("div", "", "card"), element("div", "", "actions")];
  actions.append(button(settle("keep"), "Right person"), button(settle("reject"), "Wrong person"));
  card.append(element("h3", name), sample.clip.src ? video : element("p", sample.clip.note, "notice"), actions, state);
  faceStates.push(showState);
  showState();
  return card;
}

function showFaces() {
  faceStates = [];
  $("face-list").replaceChildren(...[...faces].map(faceCard));
  reveal("faces");
}

/** The faces come before the first item, since one click there settles many. */
function admits() {
  const isDue = faces.size > 0 && !work.get(pageKey).sawFaces;
  if (isDue) showFaces();
  return !isDue;
}

$("to-faces").hidden = !faces.size;
$("to-faces").onclick = showFaces;
onSubmit("faces", () => {
  $("face-list").replaceChildren();
  work.update(pageKey, { sawFaces: true });
  go(firstSkipped() < 0 ? tasks.length : firstSkipped());
});

for (const media of [$("video"), $("audio")]) media.onplay = media.ontimeupdate = showSide;
$("sequel").onclick = () => player.play(tasks[at].sequel);
for (const [index, task] of tasks.entries()) $("jump").add(new Option(`${index + 1}. ${task.id}`));
// Arrow keys change a list's choice at every step, so the move waits for Enter or the button.
$("go").onclick = () => go($("jump").selectedIndex);
$("jump").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  $("go").click();
};

begin({
  result,
  given,
  choices,
  admits,
  onChoice: (task) => [RIGHT_FACE, WRONG_FACE].includes(work.get(task.key).words) && { words: "" },
  stem: () => `${suite.name}-reviewed`,
  remark: (task, value) => value === "reject" && "What is wrong with it? (optional)",

  show(task) {
    $("place").textContent = `Item ${at + 1} of ${tasks.length} · ${task.axis}`;
    $("options").replaceChildren(...task.options.map((text, index) => optionRow(text, index === task.label)));
    $("unlabelled").hidden = task.label !== null;
    $("tags").replaceChildren(...task.tags.map((tag) => element("span", tag, "pill")));
    $("sequel").firstChild.textContent = task.sound ? `Play the ${task.sound}` : "Play what follows the cut";
    $("sequel").hidden = !task.sequel;
    $("side").hidden = true;
    $("jump").selectedIndex = at;
  },

  showWarnings(task) {
    const { value, words } = work.get(task.key);
    const note = value === "reject" && words ? `: ${words}` : "";
    $("relabelled").hidden = value === undefined || isDone(task);
    $("relabelled").textContent = `The label has changed since you chose “${verdictText(value)}${note}”. Choose again.`;
  },

  summary() {
    const values = done().map(({ value }) => value);
    const left = result().items.length;
    const rejected = suite.items.length - left;
    $("emptied").hidden = left > 0;
    const changes = `corrected ${values.filter(isCorrection).length} and rejected ${rejected}`;
    return `You reviewed ${counted(values.length, "item")}, ${changes}, which leaves ${left} in the suite.`;
  },
});
