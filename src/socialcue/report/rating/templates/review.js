// Keeping or rejecting items. The result is the suite itself, less what was rejected.

const { suite } = JSON.parse($("mode").textContent);
const VERDICTS = ["Keep", "Reject"];
const rejected = () => done().filter(({ choice }) => VERDICTS[choice] === "Reject");

function result() {
  const notes = new Map(rejected().map(({ task, words }) => [task.id, words]));
  const origin = { ...suite.origin, [`reviewed by ${state.rater}`]: `${done().length} of ${suite.items.length} items` };
  for (const [id, note] of notes) origin[`rejected ${id}`] = note;
  return { format: suite.format, name: suite.name, notes: suite.notes, origin, items: suite.items.filter(({ id }) => !notes.has(id)) };
}

function optionRow(text, isLabel) {
  const row = element("li", text, isLabel ? "label" : "");
  if (isLabel) row.append(" ", element("span", "the label", "pill"));
  return row;
}

/** Says on which side of the cut the player is, while it plays what follows. */
function showSide() {
  const task = tasks[state.at];
  $("side").hidden = !task?.sequel || player.src !== task.sequel.src;
  $("side").textContent = player.media.currentTime < task?.cut_s ? "before the cut" : "after the cut";
}

for (const media of [$("video"), $("audio")]) media.addEventListener("timeupdate", showSide);
$("sequel").onclick = () => player.play(tasks[state.at].sequel);
for (const [index, task] of tasks.entries()) $("jump").add(new Option(`${index + 1}. ${task.id}`));
$("jump").onchange = () => go($("jump").selectedIndex);

begin({
  result,
  isClosed: () => false,
  admits: () => true,
  stem: () => `${suite.name}-reviewed`,
  choices: () => VERDICTS,
  remark: (task, choice) => VERDICTS[choice] === "Reject" && "What is wrong with it? (optional)",

  show(task) {
    $("place").textContent = `Item ${state.at + 1} of ${tasks.length} · ${task.axis}`;
    $("options").replaceChildren(...task.options.map((text, index) => optionRow(text, index === task.label)));
    $("unlabelled").hidden = task.label !== null;
    $("tags").replaceChildren(...task.tags.map((tag) => element("span", tag, "pill")));
    $("sequel").hidden = !task.sequel?.src;
    $("side").hidden = true;
    $("jump").selectedIndex = state.at;
  },

  summary() {
    const left = suite.items.length - rejected().length;
    $("emptied").hidden = left > 0;
    return `You reviewed ${counted(done().length, "item")} and rejected ${rejected().length}, which leaves ${left} in the suite.`;
  },
});
