# Six callers ask the example bot for their balance. Call it with role=bank.
model_written: yes
conversations:
  - name: john
    voice: john
    turns:
      - say: My name is John Carter.
      - {say: "Four seven one two [1.3] nine three eight six.", tags: {kind: digits}}
      - {say: "What is my balance?", reply_has: [dollars]}
      - say: That is everything.
  - name: maria
    voice: kristin
    turns:
      - say: My name is Maria Lopez.
      - {say: "Eight two five five [1.3] one four nine three.", tags: {kind: digits}}
      - {say: "Can you tell me my balance?", reply_has: [dollars]}
      - say: Thank you very much.
  - name: sam
    voice: john
    turns:
      - say: My name is Sam Whitfield.
      - {say: "Six six three one [1.3] seven two four eight.", tags: {kind: digits}}
      - {say: "How much is in my account?", reply_has: [dollars]}
      - say: That is all I needed.
  - name: alice
    voice: ljspeech
    turns:
      - say: My name is Alice Morgan.
      - {say: "Two nine four seven [1.3] five five one three.", tags: {kind: digits}}
      - {say: "I would like to know my balance.", reply_has: [dollars]}
      - say: Thanks for your help.
  - name: peter
    voice: john
    turns:
      - say: My name is Peter Novak.
      - {say: "Five one eight four [1.3] three six two nine.", tags: {kind: digits}}
      - {say: "Please check my balance.", reply_has: [dollars]}
      - say: That will be all.
  - name: helen
    voice: kristin
    turns:
      - say: My name is Helen Park.
      - {say: "Nine three two six [1.3] eight one seven four.", tags: {kind: digits}}
      - {say: "How much money do I have?", reply_has: [dollars]}
      - say: Thanks a lot.
