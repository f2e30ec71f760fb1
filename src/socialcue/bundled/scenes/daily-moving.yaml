domain: daily life
set: home
factor: face
model_written: yes
cast:
  dan: {voice: norman, wears: blue jacket}
  amy: {voice: ljspeech, wears: yellow shirt}
lines:
  - {speaker: dan, say: "Any news?"}
  - speaker: amy
    say: Well, it looks like,
    shot: speaker
    when: {target: dan, should_speak: no}
    twins:
      happy: {face: happy}
      sad: {face: sad}
  - speaker: amy
    say: we're moving in June.
    shot: speaker
    when: {target: dan, should_speak: yes}
    why:
      question: How does the woman in the yellow shirt feel about moving?
      options:
        - She is glad to be going.
        - She is upset about leaving.
        - She is cross with the caller.
        - She does not care.
    twins:
      happy:
        feeling: happy
        when: {reply: "That's wonderful, congratulations! You must be thrilled."}
        why:
          answer: She is glad to be going.
          trace:
            - {text: She says that they are moving in June., tags: [verbal]}
            - {text: She smiles broadly with raised eyebrows as she says it., tags: [visual]}
            - {text: People who smile while giving news are happy about it., tags: [external]}
      sad:
        feeling: sad
        when: {reply: "Oh, I'm so sorry. I know you didn't want to leave."}
        why:
          answer: She is upset about leaving.
          trace:
            - {text: She says that they are moving in June., tags: [verbal]}
            - {text: Tears run down her cheeks and her mouth turns down., tags: [visual]}
            - {text: People who cry while giving news are sad about it., tags: [external]}
