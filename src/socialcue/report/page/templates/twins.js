// The two clips of a pair of camera twins play together. Their sound is the same, so one of them is muted.

const [heard, muted] = document.querySelectorAll("#twins video");
document.querySelector("#twins button").onclick = () => {
  for (const video of [heard, muted]) {
    video.currentTime = 0;
    // A browser may refuse, or a second click may cancel the start.
    video.play().catch(() => {});
  }
};
