// One failure: a line that opens into its player, its timeline and its texts.
const pill = (text, look = "") => html("span", { class: `pill ${look}`, dir: "auto" }, text);
const raw = (text) => text && html("pre", { dir: "auto" }, text);

function card(found, isOpen = false) {
  const looks = { axis: "eyebrow", kind: "kind", summary: "", model: "", id: "id" };
  const cells = Object.entries(looks).map(([name, look]) => html("span", { class: look }, html("bdi", {}, found[name])));
  const element = html("details", { class: "case" }, html("summary", {}, cells));
  // The body exists only while it is open, so closing a failure also stops its clip.
  element.addEventListener("toggle", () => {
    element.querySelector(".body")?.remove();
    if (element.open) element.append(body(found));
  });
  element.open = isOpen;
  return element;
}

function body(found) {
  const clip = typeof found.clip === "number" ? player(clips[found.clip]) : null;
  // Its words light up when the player reaches its entry.
  const said = found.said ? html("mark", {}, found.said) : null;
  const chart = found.timeline && timeline(found.timeline, clip, said);
  const words = chart && said && html("p", { class: "words" }, html("span", { class: "eyebrow" }, "It said "), html("bdi", {}, said));
  const address = `#failures?${new URLSearchParams({ model: found.model, axis: found.axis, kind: found.kind, id: found.id })}`;
  const link = found.row < failureCount && html("a", { href: address, class: "small" }, "Link to this failure");
  const about = html("p", {}, found.tags.map((tag) => pill(tag)), " ", link);
  const facts = [
    ["Question", found.question],
    ["Options", found.options && options(found)],
    ["Its role", found.target],
    ["Dialogue", found.context],
    ["Caller said", found.caller],
    ["Not heard", found.notHeard],
    ["Forbidden", found.forbidden],
    ["It said", (!chart && said) || (found.unsaid && html("span", { class: "muted" }, found.unsaid))],
    ["Really said", found.reference],
    ["Raw reply", raw(found.reply)],
    ["Error", raw(found.error)],
    ...found.verdicts.map(([score, reason]) => ["Judge", [html("b", {}, score), reason && `\n${reason}`]]),
    ["Thinking", raw(found.thinking)],
    ["Heard", found.heard],
    ["Sent as", found.sent],
    ["Recording", found.source],
    ["Prompt", raw(found.prompt)],
  ].filter(([, value]) => value);
  return html(
    "div",
    { class: "body" },
    html("div", { class: "evidence" }, clip ?? (found.clip && html("p", { class: "no-clip" }, found.clip)), words, chart, about),
    html("dl", { class: "facts" }, facts.map(([name, value]) => [html("dt", {}, name), html("dd", { dir: "auto" }, value)])),
    found.steps?.length && steps(found.steps),
  );
}

const player = (src) => html(src.startsWith("data:video") ? "video" : "audio", { src, controls: "", playsinline: "" });

function options({ options, marks: [right, chosen] }) {
  const marked = (text, index) =>
    html("li", {}, html("bdi", {}, text), " ", index === right && pill("✓ right", "lead"), index === chosen && pill("✗ chosen", "warning"));
  return html("ol", {}, options.map(marked));
}

function steps(rows) {
  const step = ([text, ...tags], otherwise) =>
    html("td", { class: text ? "" : "muted", dir: "auto" }, `${text ?? otherwise} `, tags.map((tag) => pill(tag)));
  const titles = ["The model's step", "Match", "Nearest reference step"].map((title) => html("th", { scope: "col" }, title));
  const lines = rows.map(([own, cosine, reference]) => html("tr", {}, step(own, "No step of its own"), html("td", {}, cosine), step(reference, "")));
  return html("table", { class: "steps" }, html("thead", {}, html("tr", {}, titles)), html("tbody", {}, lines));
}
