domain: professional
set: office
factor: rhetorical question
model_written: yes
cast:
  pat: {voice: kristin, wears: orange jacket}
  eli: {voice: norman, wears: blue sweater}
lines:
  - {speaker: eli, say: "These numbers look bad."}
  - speaker: pat
    pause_s: 0.25
    twins:
      genuine: {say: "You ran the survey, so you tell me."}
      rhetorical: {say: "Just listen, and I'll explain it all."}
  - speaker: pat
    say: Why are our customers leaving?
    when: {target: eli}
    twins:
      genuine:
        when: {should_speak: yes, reply: "Most of them told us that our prices are too high."}
      rhetorical:
        when: {should_speak: no}
  - {speaker: pat, say: Because we keep them waiting., only: rhetorical}
