domain: narrative
set: forest
factor: rhetorical question
model_written: yes
cast:
  eve: {voice: kristin, wears: pink sweater}
  ode: {voice: norman, wears: blue hoodie, hair: bearded, hair_colour: grey}
lines:
  - {speaker: eve, say: "That old bridge is still standing."}
  - speaker: ode
    pause_s: 0.25
    twins:
      genuine: {say: "You grew up here, so you must know."}
      rhetorical: {say: "Hush now, and let me tell its story."}
  - speaker: ode
    say: Why does nobody ever cross it?
    when: {target: eve}
    twins:
      genuine:
        when: {should_speak: yes, reply: "People say it's haunted, but really the wood is rotten."}
      rhetorical:
        when: {should_speak: no}
  - {speaker: ode, say: Because of what lives below., only: rhetorical}
