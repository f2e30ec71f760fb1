domain: entertainment
set: studio
factor: face
model_written: yes
cast:
  rex: {voice: john, wears: red shirt}
  nia: {voice: kristin, wears: yellow jacket}
lines:
  - {speaker: nia, say: "How did you do in the final?"}
  - speaker: rex
    say: Well, the judges decided to put me,
    shot: speaker
    when: {target: nia, should_speak: no}
    twins:
      happy: {face: happy}
      angry: {face: angry}
  - speaker: rex
    say: in third place.
    shot: speaker
    when: {target: nia, should_speak: yes}
    why:
      question: What does the man in the red shirt make of his result?
      options:
        - He is proud of how he did.
        - He feels he was cheated.
        - He is scared of the judges.
        - He is puzzled by it.
    twins:
      happy:
        feeling: happy
        when: {reply: "Third place, well done! You look delighted."}
        why:
          answer: He is proud of how he did.
          trace:
            - {text: He says that the judges put him in third place., tags: [verbal]}
            - {text: He grins with raised eyebrows the whole time., tags: [visual]}
            - {text: A contestant who grins at a result is happy with it., tags: [external]}
      angry:
        feeling: angry
        when: {reply: "I can see you're not pleased. Do you think the judges got it wrong?"}
        why:
          answer: He feels he was cheated.
          trace:
            - {text: He says that the judges put him in third place., tags: [verbal]}
            - {text: He scowls with his eyebrows pulled down the whole time., tags: [visual]}
            - {text: A contestant who is angry at a result thinks it unfair., tags: [external]}
