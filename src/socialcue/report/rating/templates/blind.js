// Answering, then rating. Nothing that gives an answer away is shown while that answer can still change.

const { header, questions, levels, axes } = JSON.parse($("mode").textContent);
const LETTERS = "ABCDEFGH";
const isRating = (task) => "reply" in task;
const remark = (task, value) => value === LETTERS[0] && axes[task.axis].remark;

/** The questions that are still open, and that the task at `index` would give away. */
const closingAt = (index) => tasks.filter((task) => task.closed_by <= index && !isClosed(task));

function closeFor(index) {
  for (const task of closingAt(index)) work.update(task.key, { closed: true });
}

function numbered(some) {
  const numbers = some.map((task) => String(tasks.indexOf(task) + 1));
  if (numbers.length > 5) return `${numbers.length} questions`;
  return `${numbers.length > 1 ? "questions" : "question"} ${new Intl.ListFormat("en").format(numbers)}`;
}

function askBeforeClosing(index) {
  const closing = closingAt(index);
  const unanswered = closing.filter((task) => !isDone(task));
  $("threshold-title").textContent = isRating(tasks[index]) ? "Now rate replies" : `Close ${numbered(closing)}?`;
  $("threshold-reason").textContent = isRating(tasks[index])
    ? "From here on you see what was really said, so your own answers can no longer be added to or changed."
    : "The next clip shows what followed, so you cannot go back to give or change an answer.";
  $("unanswered").textContent = unanswered.length ? `You have not answered ${numbered(unanswered)}.` : "";
  $("threshold").dataset.index = index;
  reveal("threshold");
}

function scoreChoices(task) {
  const { value } = work.get(task.key);
  const isOffScale = value !== undefined && !levels.some(([score]) => score === value);
  const offered = isOffScale ? [...levels, [value, "As you rated it on another scale"]] : levels;
  return offered.map(([score, text]) => [score, element("b", score, "score"), text]);
}

function result() {
  const answers = done().filter(({ task }) => !isRating(task));
  const ratings = done().filter(({ task }) => isRating(task));
  return {
    ...header,
    rater: work.rater,
    answers: answers.map(({ task, value, words }) => ({
      id: task.id,
      item: task.item,
      choice: value,
      words: remark(task, value) ? words : "",
    })),
    ratings: ratings.map(({ task, value }) => ({ id: task.id, item: task.item, reply: task.reply, score: value })),
  };
}

/** Throws if the text is no saved file that has work for this page. */
function goOnFrom(text) {
  const { rater, answers, ratings } = JSON.parse(text);
  const identity = ({ id, item, reply }) => JSON.stringify([id, item, reply]);
  const saved = new Map([...answers, ...ratings].map((entry) => [identity(entry), entry]));
  const found = tasks.filter((task) => saved.has(identity(task)));
  if (!found.length) throw new Error("no task in common");
  work = new Work(rater);
  const entryOf = (task) => {
    const { choice, score, words = "" } = saved.get(identity(task));
    return { value: choice ?? score, words };
  };
  const differing = done().filter(({ task, value, words }) => {
    const entry = found.includes(task) && entryOf(task);
    return entry && (entry.value !== value || (remark(task, value) && entry.words !== words));
  });
  // The clocks of two devices cannot say which answer is the newer, but the person can.
  const takesFile =
    differing.length > 0 &&
    confirm(
      `This browser and the file differ on ${counted(differing.length, "answer")} of ${work.rater}. ` +
        "Choose OK to take the file's, or Cancel to keep this browser's.",
    );
  for (const task of found) {
    if (takesFile) work.update(task.key, entryOf(task));
    else work.adopt(task.key, entryOf(task));
  }
  closeFor(tasks.indexOf(found.at(-1)));
  const ids = new Set(tasks.filter((task) => isRating(task) && !isDone(task)).map((task) => task.id));
  const unfit = ratings.filter((entry) => ids.has(entry.id) && !found.some((task) => identity(task) === identity(entry)));
  if (unfit.length) {
    alert(`This page has no place for ${counted(unfit.length, "rating")} in the file: the reply or what was really said has changed.`);
  }
  signIn(work);
}

$("earlier-file").onchange = async ({ target }) => {
  const [file] = target.files;
  $("unfit").hidden = true;
  try {
    goOnFrom(await file.text());
  } catch {
    $("unfit").textContent = `${file.name} holds no work for this page. Choose a file that it saved.`;
    $("unfit").hidden = false;
  }
};
$("to-ratings").onclick = () => go(questions);
$("not-yet").onclick = () => go(at);
onSubmit("threshold", () => {
  const index = Number($("threshold").dataset.index);
  closeFor(index);
  go(index);
});

begin({
  result,
  remark,
  given: (task, whose) => whose.get(task.key),
  stem: () => `ratings-${work.rater}`,
  choices: (task) => (isRating(task) ? scoreChoices(task) : task.options.map((text, index) => [LETTERS[index], text])),

  /** The warning under a question is enough for the next clip, as long as no unanswered question closes. */
  admits(index) {
    const closing = closingAt(index);
    const wasWarned = !$("task").hidden && index === at + 1 && !isRating(tasks[index]);
    if (closing.length && !(wasWarned && closing.every((task) => isDone(task)))) {
      askBeforeClosing(index);
      return false;
    }
    closeFor(index);
    return true;
  },

  show(task) {
    $("place").textContent = isRating(task)
      ? `Reply ${at - questions + 1} of ${tasks.length - questions}`
      : `Question ${at + 1} of ${questions} · ${task.axis}`;
    $("hint").textContent = axes[task.axis].hint;
    $("said").textContent = task.said ?? "";
    $("said").hidden = !isRating(task);
    if ($("rubric")) $("rubric").hidden = !isRating(task);
    $("to-ratings").hidden = isRating(task) || questions === tasks.length;
  },

  /** A reply is read from its start, however far the one before was scrolled. */
  settle(task) {
    $("said").scrollTop = 0;
    if (isRating(task) && scrollY) $("said").scrollIntoView({ block: "nearest" });
  },

  showWarnings(task) {
    const before = task.wording && !isDone(task) ? work.get(task.wording).value : undefined;
    $("rereferenced").textContent = `What was really said has been edited since you rated this reply ${before}. Rate it again.`;
    $("rereferenced").hidden = before === undefined;
    const closing = at + 1 < questions ? closingAt(at + 1) : [];
    const which = closing.length === 1 && closing[0] === task ? "this answer" : numbered(closing);
    $("closing").textContent = `Going on closes ${which} for good, since the next clip shows what followed.`;
    $("closing").hidden = !closing.length;
    $("closed").hidden = !isClosed(task);
  },

  summary() {
    const { answers, ratings } = result();
    return `You answered ${counted(answers.length, "question")} and rated ${counted(ratings.length, "reply", "replies")}.`;
  },
});
