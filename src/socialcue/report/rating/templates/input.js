// Keys and clicks. Nothing is chosen or passed by a key that was meant as text, or by the rest of a double click.

const TYPING_PAUSE_MS = 1000;
const DOUBLE_CLICK = { ms: 350, px: 12 };

/** The last key, or the kind of pointer. */
let lastInput = "";
let lastShortcut = "";
let lastClick = null;
let wentBack = false;
/** Digits that were taken for choices while the field for words was empty, and the choice before them. */
let doubt = null;
let pauseTimer;

/** After a choice that asks for words, every character is one of them, wherever the focus is. */
function expectWords(expects) {
  $("task").classList.toggle("typing", expects);
  // A phone's keyboard would hide the way on, and arrow keys are still passing through the choices.
  if (expects && lastInput !== "touch" && !lastInput.startsWith("Arrow")) $("words").focus();
}

function pauseShortcuts() {
  $("paused").hidden = false;
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(() => ($("paused").hidden = true), TYPING_PAUSE_MS);
}

/** Each shortcut presses the control that shows its key. */
function controlFor(key) {
  const screen = document.querySelector(".screen:not([hidden])");
  const cue = [...screen.querySelectorAll("kbd")].find((each) => each.textContent === key.toUpperCase());
  const control = key === "Enter" ? screen.querySelector(".primary") : cue?.parentElement;
  return control?.closest("[hidden]") ? null : control;
}

/** A digit in the empty field changes the choice. If the next key shows that it began a reply, that is undone. */
function choosesByDigit(key) {
  const control = /^\d$/.test(key) && controlFor(key);
  if (control && (doubt || ($("task").matches(".typing:not([hidden])") && !$("words").value))) {
    doubt ??= { choice: $("choices").querySelector(":checked"), digits: "" };
    doubt.digits += key;
    lastShortcut = key;
    control.click();
    if ($("remark").hidden) $("question").focus({ preventScroll: true });
    return true;
  }
  if (key === "Shift") return false;
  const isText = [...key].length === 1 && (!/\p{L}/u.test(key) || ($("remark").hidden && !controlFor(key)));
  if (doubt && isText) {
    doubt.choice.click();
    record({ words: doubt.digits });
    $("words").focus();
  }
  doubt = null;
  return false;
}

function onKey(event) {
  const { key = "", target } = event;
  // Safari ends a composition before its last key, which only the key's code then tells.
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.keyCode === 229) return;
  if (event.repeat && (key === "Enter" || key === lastShortcut)) return event.preventDefault();
  [lastInput, lastShortcut, lastClick] = [key, "", null];
  if (choosesByDigit(key)) return event.preventDefault();
  if (key === "Escape" && target.closest("#task")) {
    expectWords(false);
    return $("question").focus({ preventScroll: true });
  }
  if (target.matches("input:not([type=radio]), select")) return;
  const isCharacter = [...key].length === 1 && key !== " ";
  if (!$("paused").hidden && (isCharacter || key === " " || key === "Enter")) {
    event.preventDefault();
    return pauseShortcuts();
  }
  if (isCharacter && $("task").matches(".typing:not([hidden])")) return $("words").focus();
  if (key === "Enter" && target.matches("button, summary")) return;
  const control = controlFor(key);
  if (control) {
    event.preventDefault();
    lastShortcut = key;
    control.click();
  } else if (isCharacter && !/\d/.test(key) && !$("task").hidden) pauseShortcuts();
}

/** The first click may have put another task's control under the pointer. A phone may not count its taps. */
function onClick(event) {
  if (!event.detail || event.target.matches("input")) return;
  const isRepeat =
    event.detail > 1 ||
    (event.timeStamp - lastClick?.timeStamp < DOUBLE_CLICK.ms &&
      Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < DOUBLE_CLICK.px);
  lastClick = event;
  // Going back loses nothing, so each click counts, even where the button has moved from under the pointer.
  wentBack = isRepeat ? wentBack : Boolean(event.target.closest("#back"));
  if (isRepeat && (wentBack || event.target.closest("button:not(#replays *), label"))) {
    event.preventDefault();
    event.stopPropagation();
    if (wentBack) $("back").click();
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick, { capture: true });
document.addEventListener("pointerdown", (event) => ([lastInput, doubt] = [event.pointerType, null]));
