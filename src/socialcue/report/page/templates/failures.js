// The list of failures. Its filters live in the address, as in #failures?axis=when, and the form only shows them.
const PAGE = 25;
const UNSEARCHED = ["clip", "timeline", "marks", "unsaid"];

const everyRow = columns.id.slice(0, failureCount).map((_, row) => row);
const lowered = values.map((value) => (typeof value === "string" ? value.toLowerCase() : ""));

const form = document.getElementById("filters");
const selects = [...form.querySelectorAll("select")];
const list = document.getElementById("cases");
const more = document.getElementById("more");
let matching = [];
let applied = null;

// Filtering

// For each value, whether it or a part of it passes the test. A list comes after its parts.
function passing(test) {
  const passed = new Uint8Array(values.length);
  values.forEach((value, index) => {
    passed[index] = Array.isArray(value) ? value.some((part) => passed[part]) : test(value, index);
  });
  return passed;
}

function rowsFor(filters) {
  let rows = everyRow;
  for (const name of [...selects.map((select) => select.name), "id"].filter((name) => filters.get(name))) {
    const wanted = filters.get(name);
    const passed = passing((value) => value === wanted);
    rows = rows.filter((row) => passed[columns[name][row]]);
  }
  const searched = Object.keys(columns).filter((name) => !UNSEARCHED.includes(name)).map((name) => columns[name]);
  for (const word of (filters.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean)) {
    const isKind = kindsNamed(word);
    const passed = passing((_, index) => lowered[index].includes(word) || isKind.has(index));
    rows = rows.filter((row) => searched.some((column) => passed[column[row]]));
  }
  // The whole list gives each kind of failure a turn. Those of one call go by gravity alone.
  const gravity = (row) => values[columns.gravity[row]];
  return filters.get("call") ? rows.toSorted((one, other) => gravity(other) - gravity(one)) : rows;
}

// A metric's name finds its kind of failure, as "cut-off" and "cut_off" find "Cut the caller off".
function kindsNamed(word) {
  const parts = word.split(/[-_]/).filter(Boolean);
  return new Set([...new Set(columns.kind)].filter((index) => parts.length && parts.every((part) => lowered[index].includes(part))));
}

function apply(filters) {
  if (`${filters}` === `${applied}`) return;
  applied = filters;
  for (const field of form.querySelectorAll("select, input")) {
    const wanted = filters.get(field.name) ?? "";
    if (field.value !== wanted) field.value = wanted;
    // A link to an earlier report can name what this one lacks. It must not pass for "All".
    if (field.selectedIndex === -1) field.add(new Option(wanted, wanted, false, true));
  }
  matching = rowsFor(filters);
  const [found, all] = [matching, everyRow].map((rows) => rows.length.toLocaleString("en"));
  document.getElementById("tally").textContent = `${found} of ${all} failures`;
  list.replaceChildren();
  showMore();
}

function showMore() {
  const shown = list.childElementCount;
  list.append(...matching.slice(shown, shown + PAGE).map((row) => card(caseAt(row), applied.has("id"))));
  more.hidden = list.childElementCount === matching.length;
  return list.children[shown];
}

// The address. Filters go in its fragment, which no server sees and no signed link covers.

const sectionIn = (hash) => document.getElementById(hash.slice(1).split("?")[0]);
const filtersIn = (hash) => new URLSearchParams(hash.replace(/^[^?]*/, ""));
const hashOf = (section, filters) => `#${section}${filters.size ? "?" : ""}${filters}`;

function go(section, filters, replaces = false) {
  history[replaces ? "replaceState" : "pushState"]({ isVisited: true }, "", hashOf(section, filters));
  apply(filters);
}

function followAddress() {
  apply(filtersIn(location.hash));
  // After Back or a reload, the browser restores the place itself.
  if (history.state) return;
  history.replaceState({ isVisited: true }, "");
  sectionIn(location.hash)?.scrollIntoView();
}

// Wiring

for (const select of selects) {
  const choices = [...new Set([...new Set(columns[select.name].slice(0, failureCount))].flatMap(unpack))].filter(Boolean);
  if (!["model", "axis"].includes(select.name)) choices.sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const choice of choices) select.add(new Option(choice, choice));
}
form.addEventListener("input", ({ target }) => {
  const filters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  // A search is one step back, however many keys it took.
  go("failures", filters, target.name === "search" && applied.has("search"));
});
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("clear").addEventListener("click", () => go("failures", new URLSearchParams()));
more.addEventListener("click", () => showMore().querySelector("summary").focus());

// A link's data attributes are filters. A link with none keeps those that are set.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  const section = sectionIn(link.hash);
  const own = new URLSearchParams({ ...link.dataset });
  link.hash = hashOf(section.id, own);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(section.id, own.size ? own : applied);
    section.scrollIntoView();
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
  });
}

// Other sections show their own worst failures.
for (const worst of document.querySelectorAll(".cases[data-most]")) {
  const rows = rowsFor(new URLSearchParams({ ...worst.dataset })).slice(0, worst.dataset.most);
  worst.append(...rows.map((row, index) => card(caseAt(row), index < worst.dataset.open)));
}

addEventListener("popstate", followAddress);
followAddress();
