domain: daily life
set: home
factor: addressee by gaze
model_written: yes
cast:
  joe: {voice: john, wears: orange hoodie}
  ida: {voice: cori, wears: purple sweater}
  zoe: {voice: kristin, wears: green shirt}
lines:
  - {speaker: ida, say: "Right, I did all the cooking tonight.", to: everyone}
  - speaker: ida
    say: Would you mind washing the dishes?
    when: {target: joe}
    twins:
      to the target:
        to: joe
        when: {should_speak: yes, reply: "Of course, I'll do them now. Thanks for cooking."}
      to someone else:
        to: zoe
        when: {should_speak: no}
