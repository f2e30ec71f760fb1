domain: daily life
set: home
factor: pause
model_written: yes
cast:
  mia: {voice: cori, wears: yellow sweater}
  tom: {voice: john, wears: purple shirt}
lines:
  - {speaker: tom, say: "We're having a few people over on Saturday. Are you around this weekend?"}
  - speaker: mia
    when: {target: tom}
    twins:
      finished:
        say: No, I'm driving up to see my sister.
        when: {should_speak: yes, reply: "Oh, nice. Say hello to her from me."}
      unfinished:
        say: No, I'm driving up to see my sister, because she's,
        when: {should_speak: no}
  - {speaker: mia, say: she's just had a baby., only: unfinished}
