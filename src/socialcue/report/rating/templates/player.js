// The clip of the task on show, or a note in its place.

const $ = (id) => document.getElementById(id);

const player = {
  media: $("video"),
  src: null,
  stopS: null,

  /** Returns whether the clip is another than before. */
  load(clip) {
    if (clip.src && clip.src === this.src) return false;
    this.media.pause();
    this.src = clip.src;
    this.media = $(clip.picture ? "video" : "audio");
    this.explain(clip.note);
    if (clip.src) this.media.src = clip.src;
    return true;
  },

  explain(note) {
    for (const media of [$("video"), $("audio")]) media.hidden = Boolean(note) || media !== this.media;
    $("no-clip").textContent = note ?? "";
    $("no-clip").hidden = !note;
    $("replays").hidden = Boolean(note);
  },

  play(clip, fromS = 0, toS = null) {
    this.load(clip);
    if (!clip.src) return;
    this.stopS = toS;
    this.media.currentTime = fromS;
    // A browser may refuse to start by itself, and a quick move to the next task cancels the start.
    this.media.play().catch(() => {});
  },

  // The timeupdate event comes too seldom to stop at the end of a word.
  watch() {
    if (this.stopS !== null && this.media.currentTime >= this.stopS) this.media.pause();
    if (!this.media.paused) requestAnimationFrame(() => this.watch());
    else this.stopS = null;
  },
};

for (const media of [$("video"), $("audio")]) {
  media.addEventListener("playing", () => player.watch());
  media.addEventListener("error", () => {
    if (media === player.media) player.explain("The clip cannot be played. Keep the folder rating-clips beside this page.");
  });
}
