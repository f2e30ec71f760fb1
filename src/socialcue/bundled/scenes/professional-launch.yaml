domain: professional
set: office
factor: voice off screen
model_written: yes
cast:
  ian: {voice: norman, wears: blue shirt, glasses: yes}
  omar: {voice: john, wears: red jacket}
lines:
  - {speaker: ian, say: "Let's go over the launch plan."}
  - {speaker: omar, say: "Sure, I have ten minutes."}
  - speaker: omar
    say: The testing will take another week.
    who: yes
    twins: &shots
      on screen: {shot: speaker}
      off screen: {shot: off_screen}
  - speaker: ian
    say: Someone has to tell the client today.
    who: yes
    twins: *shots
