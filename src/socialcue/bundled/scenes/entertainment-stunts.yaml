domain: entertainment
set: studio
factor: pause
model_written: yes
cast:
  ray: {voice: norman, wears: white shirt}
  gia: {voice: kristin, wears: red jacket}
lines:
  - {speaker: ray, say: "Now, I have to ask you about the film. Is it true that you did your own stunts?", face: happy}
  - speaker: gia
    when: {target: ray}
    twins:
      finished:
        say: Yes, I even jumped off a moving train.
        when: {should_speak: yes, reply: "A moving train! Weren't you terrified?"}
      unfinished:
        say: Yes, and on the last day I even jumped off a,
        when: {should_speak: no}
  - {speaker: gia, say: a moving train., only: unfinished}
