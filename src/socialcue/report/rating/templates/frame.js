// What both pages do: step one person through the tasks, and save a file. `begin` takes what differs.

const { key: pageKey, tasks, earlier } = JSON.parse($("data").textContent);
const workKeys = [pageKey, ...tasks.flatMap((task) => [task.key, task.wording ?? []].flat())];
let mode;
/** The work of the person at this tab, if one has started. */
let work = null;
let at = 0;
let hasUnsaved = false;

const isDone = (task, whose = work) => mode.given(task, whose).value !== undefined;

/** Each task that has a choice, with that choice and its words. */
const done = (whose = work) =>
  tasks.filter((task) => isDone(task, whose)).map((task) => ({ task, words: "", ...mode.given(task, whose) }));

const isClosed = (task) => Boolean(work.get(task.key).closed);
const firstSkipped = () => tasks.findIndex((task) => !isDone(task) && !isClosed(task));
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** Text is only ever set as text, never as markup. */
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

function button(onclick, ...content) {
  const made = Object.assign(document.createElement("button"), { type: "button", onclick });
  made.append(...content);
  return made;
}

function reveal(id) {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== id;
  if (id !== "task") player.pause();
  expectWords(false);
  showTally();
  $(id).querySelector("[tabindex]").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** The tab's own history remembers who is at it, so a reload goes on and a new visit asks. */
function signIn(chosen) {
  [work, at] = [chosen, 0];
  history.replaceState(work && { rater: work.rater }, "");
  if (work) go(work.get(pageKey).at ?? (firstSkipped() < 0 ? tasks.length : firstSkipped()));
  else showStart();
}

function startAs(named) {
  const isInUse = Work.under(workKeys).some(({ rater }) => rater === named.rater);
  const question =
    `${named.rater} has already started in this browser, and has done ${done(named).length} of ${tasks.length}. ` +
    "Choose OK if that is you, or Cancel to give another name.";
  if (!isInUse || confirm(question)) signIn(named);
  else $("rater").select();
}

function go(index) {
  if (index < tasks.length && !mode.admits(index)) return;
  at = index;
  work.update(pageKey, at < tasks.length ? { at, lastTask: at } : { at });
  if (at < tasks.length) showTask(tasks[at]);
  else showEnd();
}

function record(changes) {
  if (!isClosed(tasks[at])) work.update(tasks[at].key, changes);
  if (tasks[at].wording) work.update(tasks[at].wording, changes);
  hasUnsaved = true;
  showResponse();
  showTally();
}

const progressOf = (whose) => [element("bdi", whose.rater), ` · ${done(whose).length} of ${tasks.length} done`];

function showTally() {
  $("tally").replaceChildren(...(work ? progressOf(work) : []));
  $("progress").value = work ? done().length : 0;
  $("save").disabled = !$("progress").value;
  $("switch").hidden = !work;
  $("forgetful").hidden = !unstored.size;
}

function showStart() {
  const people = Work.under(workKeys);
  $("people").replaceChildren(...people.map((whose) => button(() => signIn(whose), "Go on as ", ...progressOf(whose))));
  $("name-label").textContent = people.length ? "Someone else? Your name" : "Your name";
  $("start").reset();
  reveal("start");
}

function showTask(task) {
  $("question").textContent = task.question;
  $("facts").replaceChildren(...(task.facts ?? []).flatMap(factRows));
  $("choices").replaceChildren(...mode.choices(task).map((choice, index) => choiceRow(task, choice, index)));
  $("stretches").replaceChildren(...stretchButtons(task));
  $("replays").hidden = !task.clip.src;
  $("back").disabled = at === 0;
  mode.show(task);
  showResponse();
  const scrolled = scrollY;
  reveal("task");
  // In a long dialogue, the last lines matter most.
  const isDialogue = "reply" in task || "cut_s" in task;
  for (const fact of $("facts").children) fact.scrollTop = isDialogue ? fact.scrollHeight : 0;
  // The replies to one item share its clip, which is played once.
  if (player.load(task.clip) || !("reply" in task)) playWhole(task);
  else scrollTo(0, scrolled);
  mode.settle?.(task);
}

const playWhole = (task) => player.play(task.clip, { next: task.sound && task.sequel });
const factRows = ([name, text]) => [element("dt", name, "eyebrow"), element("dd", text, "lines")];

function stretchButtons({ clip, focus, times }) {
  const stretches = focus ? [[focus[1] === null ? "the ending" : "the part asked about", ...focus], ...times] : times;
  const buttons = stretches.map(([text, fromS, toS]) => button(() => player.play(clip, { fromS, toS }), `Play ${text}`));
  buttons[0]?.append(" ", element("kbd", "R"));
  return buttons;
}

function choiceRow(task, [value, ...content], index) {
  const row = $("choice").content.cloneNode(true);
  const onchange = () => {
    record({ value, label: task.label, ...mode.onChoice?.(task) });
    expectWords(!$("remark").hidden);
  };
  Object.assign(row.querySelector("input"), { value, onchange });
  row.querySelector("span").append(...content);
  row.querySelector("kbd").textContent = index + 1;
  return row;
}

/** From what is stored, which another tab may have changed. */
function showResponse() {
  const task = tasks[at];
  const { value, words = "" } = mode.given(task, work);
  for (const input of $("choices").querySelectorAll("input")) input.checked = input.value === String(value);
  if ($("words").value !== words) $("words").value = words;
  $("response").disabled = isClosed(task);
  $("remark-label").textContent = mode.remark(task, value) || "";
  $("remark").hidden = !mode.remark(task, value);
  $("onward").textContent = isDone(task) || isClosed(task) ? "Next" : "Skip";
  mode.showWarnings(task);
}

function showEnd() {
  $("summary").textContent = mode.summary();
  $("skipped").hidden = firstSkipped() < 0;
  $("end").querySelector(".primary").disabled = !done().length;
  for (const name of document.querySelectorAll(".file-name")) name.textContent = fileName();
  reveal("end");
}

function fileName() {
  return `${mode.stem().replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").replace(/^-|-$/g, "")}.json`;
}

function save() {
  const file = new Blob([`${JSON.stringify(mode.result(), null, 1)}\n`], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: fileName() }).click();
  hasUnsaved = false;
}

function erase() {
  if (!confirm(`Erase the work of ${work.rater} from this browser? Save the file first.`)) return;
  work.erase(workKeys);
  eraseFirstRelease(earlier, work);
  signIn(null);
}

function onSubmit(id, act) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

function begin(chosen) {
  mode = chosen;
  onSubmit("start", () => startAs(new Work($("rater").value)));
  onSubmit("task", () => go(at + 1));
  onSubmit("end", save);
  $("words").oninput = () => record({ words: $("words").value });
  $("replay").onclick = () => playWhole(tasks[at]);
  $("back").onclick = () => go(at - 1);
  $("finish").onclick = () => go(tasks.length);
  $("return").onclick = () => go(work.get(pageKey).lastTask ?? 0);
  $("skipped").onclick = () => go(firstSkipped());
  $("switch").onclick = () => signIn(null);
  $("save").onclick = save;
  $("forget").onclick = erase;
  addEventListener("beforeunload", (event) => hasUnsaved && unstored.size && event.preventDefault());
  // Another tab writes many entries at once.
  let refresh;
  addEventListener("storage", () => {
    clearTimeout(refresh);
    refresh = setTimeout(() => {
      showTally();
      if (!$("task").hidden) showResponse();
    });
  });
  adoptFirstRelease(earlier);
  const returning = history.state && new Work(history.state.rater);
  signIn(returning?.get(pageKey).at === undefined ? null : returning);
}
