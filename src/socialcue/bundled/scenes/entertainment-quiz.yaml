domain: entertainment
set: studio
factor: hesitation
model_written: yes
cast:
  viv: {voice: cori, wears: pink jacket}
  abe: {voice: john, wears: green shirt, glasses: yes}
lines:
  - {speaker: viv, say: "For the grand prize, which planet is the largest?", face: happy}
  - speaker: abe
    face: worried
    when: {target: viv}
    twins:
      finished:
        say: My final answer is Jupiter.
        when: {should_speak: yes, reply: "Jupiter is correct! You've won the grand prize."}
      hesitating:
        say: My final answer is, um, is,
        when: {should_speak: no}
  - {speaker: abe, say: is Jupiter., only: hesitating}
