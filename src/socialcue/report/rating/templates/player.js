// The clip of the task on show, or a note in its place.

const $ = (id) => document.getElementById(id);
const UNPLAYABLE =
  "The clip did not load. Press “Play from the start” to try again. It needs the folder rating-clips beside this page.";

/** A browser cannot seek in a file from a host that serves no ranges, so a hosted clip is fetched whole. */
async function seekable(src) {
  if (location.protocol === "file:") return src;
  try {
    const response = await fetch(src);
    return response.ok ? URL.createObjectURL(await response.blob()) : src;
  } catch {
    return src;
  }
}

const player = {
  media: $("video"),
  clip: {},
  loaded: null,
  /** What was last asked for: `fromS`, `toS`, and a clip to play `next`. */
  request: null,

  /** Returns whether the clip is another than before. */
  load(clip) {
    if (clip.src && clip.src === this.clip.src && !this.media.error) return false;
    this.pause();
    URL.revokeObjectURL(this.media.src);
    this.media.removeAttribute("src");
    this.media.load();
    this.clip = clip;
    this.media = $(clip.picture ? "video" : "audio");
    this.explain(clip.note);
    this.loaded = clip.src && seekable(clip.src).then((src) => this.clip === clip && (this.media.src = src));
    return true;
  },

  explain(note) {
    for (const media of [$("video"), $("audio")]) media.hidden = Boolean(note) || media !== this.media;
    $("no-clip").textContent = note ?? "";
    $("no-clip").hidden = !note;
  },

  async play(clip, request = {}) {
    this.load(clip);
    this.request = request;
    if (!(await this.loaded) || this.request !== request) return;
    this.media.currentTime = request.fromS ?? 0;
    // A browser may refuse to start by itself, and a quick move to the next task cancels the start.
    this.media.play().catch(() => {});
  },

  pause() {
    this.request = null;
    this.media.pause();
  },

  // The timeupdate event comes too seldom to stop at the end of a word.
  watch() {
    if (this.media.paused) return;
    if (this.media.currentTime >= (this.request?.toS ?? Infinity)) this.pause();
    else requestAnimationFrame(() => this.watch());
  },
};

for (const media of [$("video"), $("audio")]) {
  media.addEventListener("playing", () => player.watch());
  media.addEventListener("ended", () => player.request?.next && player.play(player.request.next));
  media.addEventListener("error", () => {
    if (media === player.media) player.explain(UNPLAYABLE);
  });
}
