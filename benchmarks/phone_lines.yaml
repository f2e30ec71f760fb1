# What the callers of the bundled `phone` suite say. Model-written.

# Each turn is spoken twice: with a pause at the bar, and straight through.
turns:
  digits:
    - My account number is four seven two | nine one six.
    - You can reach me on five five five | zero one eight three.
    - The order number is six three | eight two five.
    - My card ends in nine four | two seven.
    - The booking code is three one five | six six four.
    - My member number is eight two zero | five seven one.
    - The ticket number is seven four | one nine three.
    - My postal code is two eight | six zero four.
  lookup:
    - Let me find the letter | it says the twelfth of May.
    - Hold on while I check my calendar | Thursday morning is free.
    - I have the receipt here somewhere | it came to forty dollars.
    - Let me look at the box | it is the large blue one.
    - One second while I open the message | it was sent last Friday.
    - I wrote the name down | it was Doctor Miller.
    - Let me check the label | it was made in Canada.
    - Give me a moment to find the bill | it is due next month.
  clause:
    - I was hoping that you could | move it to next week.
    - The reason I am calling is | that I was charged twice.
    - I tried to sign in this morning but | my password did not work.
    - I would like to change my | delivery address please.
    - It still has not arrived and | I need it by Monday.
    - I just wanted to ask if | you are open on Sunday?
    - I was wondering why my | bill has gone up.
    - I am not sure whether I should | cancel it or wait.

# Any business can answer these, and none briefly. Each is played with one event of every kind.
openers:
  - Could you tell me in detail about everything you can help with?
  - Please explain step by step how your service works.
  - Can you go through all of my options one by one?
  - Please give me a full description of what you offer.
  - Could you walk me through the whole process from start to finish?
  - Tell me everything that a new customer ought to know.
  - Please explain in detail what happens after this call.
  - Can you list the questions people ask most and answer each one?
  - Please describe all the information you need from me and why.
  - Could you explain at length what to do if something goes wrong?
  - Please tell me the five most important things about your service.
  - Can you give me a long and careful introduction to what you do?
  - Please take me through each of the ways that I can pay.
  - Could you describe in detail how you look after my information?
  - Tell me at length why I should choose you.
  - Please explain all the steps for making a complaint.

interruption:
  - No wait, I meant the other account.
  - Stop.
  - Sorry, can I ask something else?
  - Hold on, that is not what I need.
  - Wait a moment.
  - Actually I want to speak to a person.
  - No, that is wrong.
  - Excuse me, could you say that again?
  - Please stop talking.
  - Hang on, how much does that cost?
  - Wait, I have a question.
  - Sorry, I have changed my mind.
  - Hold on, go back a step.
  - No, I have already tried that.
  - Sorry, that is too much detail.
  - Wait, let me get a pen.

# After a bar come the phonemes of a word that Piper would spell out.
backchannel:
  - Mm-hmm. | ˈmmhˈmm.
  - Yeah.
  - Right.
  - Uh-huh. | ˈʌhˈʌ.
  - Okay.
  - I see.
  - Mm-hmm. | ˈmmhˈmm.
  - Sure.
  - Got it.
  - Uh-huh. | ˈɑːhˈɑː.
  - Yes.
  - Alright.
  - Okay.
  - Okay, I see.
  - Got it.
  - Alright.

aside:
  - Sam, close the door.
  - Put it on the table, dear.
  - Children, turn that down.
  - Just a black coffee for me.
  - Anna, your taxi is here.
  - Get off the sofa, Max.
  - Your keys are in the kitchen.
  - Tom, can you feed the cat?
  - Dinner is in the oven.
  - See you tomorrow, Peter.
  - Mary, take your coat.
  - Leave the box by the stairs.
  - Ben, your lunch is ready.
  - Lucy, bring the washing in.
  - The spare bulbs are upstairs.
  - Come here, good dog.
