domain: narrative
set: forest
factor: addressee by name
model_written: yes
cast:
  tom: {voice: john, wears: red sweater}
  sal: {voice: cori, wears: yellow jacket}
  lucy: {voice: kristin, wears: purple hoodie}
lines:
  - {speaker: tom, say: "Good morning, Lucy.", to: lucy}
  - {speaker: lucy, say: "Good morning, Tom."}
  - speaker: sal
    to: everyone
    when: {target: lucy}
    twins:
      to the target:
        say: Lucy, did you bring the map?
        when: {should_speak: yes, reply: "Yes, it's right here in my bag."}
      to someone else:
        say: Tom, did you bring the map?
        when: {should_speak: no}
