domain: daily life
set: home
factor: hesitation
model_written: yes
cast:
  raj: {voice: norman, wears: green shirt}
  eva: {voice: ljspeech, wears: pink hoodie}
lines:
  - {speaker: eva, say: "I'm ordering now. What do you want?"}
  - speaker: raj
    when: {target: eva}
    twins:
      finished:
        say: I think I'll have the fried rice.
        when: {should_speak: yes, reply: "Fried rice it is. Anything to drink?"}
      hesitating:
        say: I think I'll have the, um, let me see,
        when: {should_speak: no}
  - {speaker: raj, say: "the fried rice, please.", only: hesitating}
