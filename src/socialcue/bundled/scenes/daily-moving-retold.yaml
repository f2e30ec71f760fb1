# Another speaker's deliveries of the words of daily-moving, which a change is measured against.
domain: daily life
set: home
factor: face
model_written: yes
cast:
  teller: {voice: norman, wears: green shirt}
  friend: {voice: cori, wears: red jacket}
lines:
  - speaker: teller
    say: Well, it looks like,
    shot: speaker
    twins:
      happy: {face: happy}
      sad: {face: sad}
  - speaker: teller
    say: we're moving in June.
    shot: speaker
    twins:
      happy: {feeling: happy}
      sad: {feeling: sad}
