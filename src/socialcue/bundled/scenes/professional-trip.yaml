domain: professional
set: office
factor: outside knowledge
model_written: yes
cast:
  rob: {voice: norman, wears: red sweater}
  una: {voice: cori, wears: blue jacket}
lines:
  - {speaker: rob, say: "How was the client visit?", face: happy}
  - speaker: una
    why:
      question: In which country did the woman in the blue jacket meet the client?
      options:
        - She met them in France.
        - She met them in Italy.
        - She met them in Greece.
        - She met them in Egypt.
    twins:
      Eiffel Tower:
        say: Great. Their office looks out on the Eiffel Tower.
        why:
          answer: She met them in France.
          trace:
            - {text: He asks her about her visit to a client., tags: [verbal]}
            - {text: She says that their office looks out on the Eiffel Tower., tags: [verbal]}
            - {text: "The Eiffel Tower stands in Paris, the capital of France.", tags: [external]}
      Colosseum:
        say: Great. Their office looks out on the Colosseum.
        why:
          answer: She met them in Italy.
          trace:
            - {text: He asks her about her visit to a client., tags: [verbal]}
            - {text: She says that their office looks out on the Colosseum., tags: [verbal]}
            - {text: "The Colosseum stands in Rome, the capital of Italy.", tags: [external]}
