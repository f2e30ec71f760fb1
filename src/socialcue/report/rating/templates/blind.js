// Answering, then rating. Nothing that gives an answer away is shown while that answer can still change.

const { header, questions, levels } = JSON.parse($("mode").textContent);
const HINTS = {
  when: "Now is the very end of the clip. A nod or an “mm-hmm” is not a turn.",
  who: "Times count from the start of the clip.",
  why: "Choose the one option that fits best.",
  how: "A different reply that fits the moment earns as much as a paraphrase of what was really said.",
};
const isRating = (task) => task.axis === "how";
const isClosed = (task) => !isRating(task) && state.furthest >= task.closed_by;
const takesWords = (task, choice) => task.axis === "when" && choice === 0;

function result() {
  const answers = done().filter(({ task }) => !isRating(task));
  const ratings = done().filter(({ task }) => isRating(task));
  return {
    ...header,
    rater: state.rater,
    answers: answers.map(({ task, choice, words }) => ({
      id: task.id,
      item: task.item,
      choice: "ABCDEFGH"[choice],
      words: takesWords(task, choice) ? words : "",
    })),
    ratings: ratings.map(({ task, choice }) => ({ id: task.id, item: task.item, reply: task.reply, score: levels[choice][0] })),
  };
}

$("to-ratings").onclick = () => go(questions);
$("not-yet").onclick = show;
onSubmit("threshold", () => {
  state.furthest = questions;
  go(questions);
});

begin({
  isClosed,
  result,
  stem: () => `ratings-${state.rater}`,
  choices: (task) => (isRating(task) ? levels.map(([score, text]) => [element("b", score, "score"), text]) : task.options),
  remark: (task, choice) => takesWords(task, choice) && "What would you say in their place? (optional)",

  admits(index) {
    if (!questions || index < questions || state.furthest >= questions) return true;
    $("answered").textContent = `You answered ${result().answers.length} of ${counted(questions, "question")}.`;
    reveal("threshold");
    return false;
  },

  show(task) {
    $("place").textContent = isRating(task)
      ? `Reply ${state.at - questions + 1} of ${tasks.length - questions}`
      : `Question ${state.at + 1} of ${questions} · ${task.axis}`;
    $("hint").textContent = HINTS[task.axis];
    $("said").textContent = task.said ?? "";
    $("said").hidden = !isRating(task);
    if ($("rubric")) $("rubric").hidden = !isRating(task);
    $("closed").hidden = !isClosed(task);
    $("to-ratings").hidden = isRating(task) || questions === tasks.length;
  },

  summary() {
    const { answers, ratings } = result();
    return `You answered ${counted(answers.length, "question")} and rated ${counted(ratings.length, "reply", "replies")}.`;
  },
});
