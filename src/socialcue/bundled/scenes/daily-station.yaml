domain: daily life
set: home
factor: restart
model_written: yes
cast:
  ben: {voice: john, wears: red jacket}
  kim: {voice: kristin, wears: blue sweater}
lines:
  - {speaker: ben, say: "When should I pick you up?"}
  - speaker: kim
    when: {target: ben}
    twins:
      finished:
        say: Come at five, no, wait, come at six.
        when: {should_speak: yes, reply: "Six is fine. I'll wait outside."}
      restarting:
        say: Come at five, no, wait, what I mean is,
        when: {should_speak: no}
  - {speaker: kim, say: my train gets in at six., only: restarting}
