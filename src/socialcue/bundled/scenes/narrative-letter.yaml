domain: narrative
set: forest
factor: cut in mid-sentence
model_written: yes
cast:
  finn: {voice: john, wears: purple sweater}
  odo: {voice: norman, wears: orange jacket}
lines:
  - {speaker: finn, say: "So you found the letter."}
  - {speaker: odo, say: "It was under the floor."}
  - speaker: odo
    say: Our father never meant to sell the farm.
    who: yes
    twins: &shots
      on screen: {shot: speaker}
      cut away: {shot: cut}
  - speaker: finn
    say: Nobody in the village can know about this.
    who: yes
    twins: *shots
