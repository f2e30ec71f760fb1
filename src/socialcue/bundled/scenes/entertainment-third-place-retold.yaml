# Another speaker's deliveries of the words of entertainment-third-place, which a change is measured against.
domain: entertainment
set: studio
factor: face
model_written: yes
cast:
  teller: {voice: cori, wears: blue sweater}
  friend: {voice: norman, wears: white shirt}
lines:
  - speaker: teller
    say: Well, the judges decided to put me,
    shot: speaker
    twins:
      happy: {face: happy}
      angry: {face: angry}
  - speaker: teller
    say: in third place.
    shot: speaker
    twins:
      happy: {feeling: happy}
      angry: {feeling: angry}
