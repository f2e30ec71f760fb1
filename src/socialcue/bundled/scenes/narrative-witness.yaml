domain: narrative
set: forest
factor: restart
model_written: yes
cast:
  gil: {voice: john, wears: yellow shirt}
  meg: {voice: cori, wears: black jacket}
lines:
  - {speaker: meg, say: "Tell me where you were last night."}
  - speaker: gil
    face: worried
    when: {target: meg}
    twins:
      finished:
        say: I was at the, sorry, I was at home.
        when: {should_speak: yes, reply: "At home. Can anyone confirm that?"}
      restarting:
        say: I was at the, sorry, let me start again,
        when: {should_speak: no}
  - {speaker: gil, say: I was at home all night., only: restarting}
