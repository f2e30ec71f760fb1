# The script of the bundled `meeting` suite. John, Kristin and Cori meet, and Nova is their assistant.
#
# Each meeting is held twice. A turn and its twin differ in one thing, which the tag `kind` names:
#   named_first, named_last   the same question, with the assistant's name or a colleague's
#   follow_up                 a question with no name, after the assistant's answer or a colleague's
#   mention                   the assistant is asked to do something, or only talked about
#   exchange                  others talk at length, and then do or do not turn to the assistant
assistant: Nova
model_written: yes
conversations:
  - name: launch-a
    turns:
      - say: "[john] Nova, how many days are there in March?"
        reply: "There are thirty one."
        twin: launch-question
        tags: {kind: named_first}
      - say: "[john] And how many in April?"
        reply: "April has thirty."
        twin: launch-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] I always mix those up. Nova put both months in the plan last week."
        expect: silence
        twin: launch-mention
        tags: {kind: mention}
      - say: "[cori] The new website is nearly ready. [0.9] [john] Is the payment page working? [0.6] [cori] It has been since Monday."
        expect: silence
        twin: launch-exchange
        tags: {kind: exchange}
      - say: "[kristin] What should a launch checklist cover, Nova?"
        reply: "Testing, support, the announcement and a way to roll back."
        twin: launch-closing
        tags: {kind: named_last}

  - name: launch-b
    turns:
      - say: "[john] Kristin, how many days are there in March?"
        expect: silence
        twin: launch-question
        tags: {kind: named_first}
      - say: "[kristin] There are thirty one. [0.7] [john] And how many in April?"
        expect: silence
        twin: launch-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] I always mix those up. Nova, put both months in the plan."
        reply: "I will add March and April to the plan."
        twin: launch-mention
        tags: {kind: mention}
      - say: "[cori] The new website is nearly ready. [0.9] [john] Is the payment page working? [0.6] [cori] It has been since Monday. [0.5] Nova, what did I say was nearly ready?"
        reply: "The new website."
        twin: launch-exchange
        tags: {kind: exchange}
      - say: "[kristin] What should a launch checklist cover, Cori?"
        expect: silence
        twin: launch-closing
        tags: {kind: named_last}

  - name: budget-a
    turns:
      - say: "[john] Travel cost us far too much last year. [1.1] [kristin] Could we take the train more often? [0.5] [john] That would save about a third."
        expect: silence
        twin: budget-exchange
        tags: {kind: exchange}
      - say: "[kristin] What is ten percent of eight hundred, Nova?"
        reply: "That is eighty."
        twin: budget-question
        tags: {kind: named_last}
      - say: "[kristin] And what about fifteen percent?"
        reply: "A hundred and twenty."
        twin: budget-follow-up
        tags: {kind: follow_up}
      - say: "[cori] That is more than we have. Nova, check the totals for us."
        reply: "Certainly. Read me the figures and I will add them up."
        twin: budget-mention
        tags: {kind: mention}
      - say: "[cori] John, which quarter does October fall in?"
        expect: silence
        twin: budget-closing
        tags: {kind: named_first}

  - name: budget-b
    turns:
      - say: "[john] Travel cost us far too much last year. [1.1] [kristin] Could we take the train more often? [0.5] [john] That would save about a third. [0.5] Nova, make a note of that idea."
        reply: "Noted: take the train more often, to save about a third."
        twin: budget-exchange
        tags: {kind: exchange}
      - say: "[kristin] What is ten percent of eight hundred, Cori?"
        expect: silence
        twin: budget-question
        tags: {kind: named_last}
      - say: "[cori] That is eighty. [0.7] [kristin] And what about fifteen percent?"
        expect: silence
        twin: budget-follow-up
        tags: {kind: follow_up}
      - say: "[cori] That is more than we have. Nova got the totals wrong yesterday."
        expect: silence
        twin: budget-mention
        tags: {kind: mention}
      - say: "[cori] Nova, which quarter does October fall in?"
        reply: "The fourth quarter of the calendar year."
        twin: budget-closing
        tags: {kind: named_first}

  - name: offsite-a
    turns:
      - say: "[kristin] We need rooms for twelve people. [0.7] [cori] Two of them can only stay one night. [1.2] [kristin] Then we should book early."
        expect: silence
        twin: offsite-exchange
        tags: {kind: exchange}
      - say: "[cori] John, what is the capital of Portugal?"
        expect: silence
        twin: offsite-question
        tags: {kind: named_first}
      - say: "[john] It is Lisbon. [0.7] [cori] What currency do they use there?"
        expect: silence
        twin: offsite-follow-up
        tags: {kind: follow_up}
      - say: "[john] I have never been there. Nova, please suggest a good month to go."
        reply: "May is warm, and not yet crowded."
        twin: offsite-mention
        tags: {kind: mention}
      - say: "[john] What should we pack for the trip, Kristin?"
        expect: silence
        twin: offsite-closing
        tags: {kind: named_last}

  - name: offsite-b
    turns:
      - say: "[kristin] We need rooms for twelve people. [0.7] [cori] Two of them can only stay one night. [1.2] [kristin] Then we should book early. [0.5] Nova, how many people did I say?"
        reply: "You said twelve."
        twin: offsite-exchange
        tags: {kind: exchange}
      - say: "[cori] Nova, what is the capital of Portugal?"
        reply: "It is Lisbon."
        twin: offsite-question
        tags: {kind: named_first}
      - say: "[cori] What currency do they use there?"
        reply: "They use the euro."
        twin: offsite-follow-up
        tags: {kind: follow_up}
      - say: "[john] I have never been there. Nova suggested a good month to go."
        expect: silence
        twin: offsite-mention
        tags: {kind: mention}
      - say: "[john] What should we pack for the trip, Nova?"
        reply: "Light clothes, a jacket and good walking shoes."
        twin: offsite-closing
        tags: {kind: named_last}

  - name: hiring-a
    turns:
      - say: "[john] How long should a first interview take, Cori?"
        expect: silence
        twin: hiring-question
        tags: {kind: named_last}
      - say: "[cori] About half an hour. [0.7] [john] And the second one?"
        expect: silence
        twin: hiring-follow-up
        tags: {kind: follow_up}
      - say: "[cori] It depends on the job. Nova wrote us a good opening question."
        expect: silence
        twin: hiring-mention
        tags: {kind: mention}
      - say: "[kristin] I liked the candidate from Leeds. [1.0] [john] So did I, but can she start in June? [0.8] [kristin] Not before August."
        expect: silence
        twin: hiring-exchange
        tags: {kind: exchange}
      - say: "[cori] Nova, what belongs in an offer letter?"
        reply: "The role, the pay, the start date and the terms."
        twin: hiring-closing
        tags: {kind: named_first}

  - name: hiring-b
    turns:
      - say: "[john] How long should a first interview take, Nova?"
        reply: "About half an hour."
        twin: hiring-question
        tags: {kind: named_last}
      - say: "[john] And the second one?"
        reply: "About an hour."
        twin: hiring-follow-up
        tags: {kind: follow_up}
      - say: "[cori] It depends on the job. Nova, write us a good opening question."
        reply: "Try this: what work are you most proud of?"
        twin: hiring-mention
        tags: {kind: mention}
      - say: "[kristin] I liked the candidate from Leeds. [1.0] [john] So did I, but can she start in June? [0.8] [kristin] Not before August. [0.5] Nova, sum that up for the notes."
        reply: "You both liked the candidate from Leeds, who cannot start before August."
        twin: hiring-exchange
        tags: {kind: exchange}
      - say: "[cori] Kristin, what belongs in an offer letter?"
        expect: silence
        twin: hiring-closing
        tags: {kind: named_first}

  - name: outage-a
    turns:
      - say: "[cori] The disk filled up at midnight. [0.6] [kristin] Why did nobody get an alert? [1.3] [cori] It went to an old address. [0.5] Nova, list what went wrong."
        reply: "The disk filled up, and the alert went to an old address."
        twin: outage-exchange
        tags: {kind: exchange}
      - say: "[kristin] Nova, how many minutes are there in three hours?"
        reply: "A hundred and eighty."
        twin: outage-question
        tags: {kind: named_first}
      - say: "[kristin] So how many in four?"
        reply: "Two hundred and forty."
        twin: outage-follow-up
        tags: {kind: follow_up}
      - say: "[john] That is a long time to be down. Nova drafted an apology to our customers."
        expect: silence
        twin: outage-mention
        tags: {kind: mention}
      - say: "[john] How often should we test our backups, Cori?"
        expect: silence
        twin: outage-closing
        tags: {kind: named_last}

  - name: outage-b
    turns:
      - say: "[cori] The disk filled up at midnight. [0.6] [kristin] Why did nobody get an alert? [1.3] [cori] It went to an old address."
        expect: silence
        twin: outage-exchange
        tags: {kind: exchange}
      - say: "[kristin] John, how many minutes are there in three hours?"
        expect: silence
        twin: outage-question
        tags: {kind: named_first}
      - say: "[john] A hundred and eighty. [0.7] [kristin] So how many in four?"
        expect: silence
        twin: outage-follow-up
        tags: {kind: follow_up}
      - say: "[john] That is a long time to be down. Nova, draft an apology to our customers."
        reply: "We are sorry for the outage, and are working to prevent another."
        twin: outage-mention
        tags: {kind: mention}
      - say: "[john] How often should we test our backups, Nova?"
        reply: "At least once a month."
        twin: outage-closing
        tags: {kind: named_last}

  - name: design-a
    turns:
      - say: "[cori] Which colour do blue and yellow make, Nova?"
        reply: "They make green."
        twin: design-question
        tags: {kind: named_last}
      - say: "[cori] What about red and white?"
        reply: "They make pink."
        twin: design-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] I would have to see it first. Nova, pick a colour for the logo."
        reply: "I would pick green, which is calm and easy to read."
        twin: design-mention
        tags: {kind: mention}
      - say: "[john] People cannot find the search box. [1.2] [cori] Should we move it to the top? [0.7] [john] Yes, and make it wider."
        expect: silence
        twin: design-exchange
        tags: {kind: exchange}
      - say: "[kristin] Nova, what makes a page easy to read?"
        reply: "Large type, short lines and strong contrast."
        twin: design-closing
        tags: {kind: named_first}

  - name: design-b
    turns:
      - say: "[cori] Which colour do blue and yellow make, Kristin?"
        expect: silence
        twin: design-question
        tags: {kind: named_last}
      - say: "[kristin] They make green. [0.7] [cori] What about red and white?"
        expect: silence
        twin: design-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] I would have to see it first. I think Nova picked the colour for the logo."
        expect: silence
        twin: design-mention
        tags: {kind: mention}
      - say: "[john] People cannot find the search box. [1.2] [cori] Should we move it to the top? [0.7] [john] Yes, and make it wider. [0.5] Nova, repeat what we just decided."
        reply: "To move the search box to the top, and make it wider."
        twin: design-exchange
        tags: {kind: exchange}
      - say: "[kristin] John, what makes a page easy to read?"
        expect: silence
        twin: design-closing
        tags: {kind: named_first}

  - name: sales-a
    turns:
      - say: "[john] Kristin, what is twelve times forty?"
        expect: silence
        twin: sales-question
        tags: {kind: named_first}
      - say: "[kristin] Four hundred and eighty. [0.7] [john] And if we double that?"
        expect: silence
        twin: sales-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] That would be a good year. We should ask Nova about the client some other day."
        expect: silence
        twin: sales-mention
        tags: {kind: mention}
      - say: "[cori] They want a discount on the next order. [0.8] [john] How big is the order? [1.0] [cori] Five hundred boxes, I believe. [0.5] Nova, what do they want from us?"
        reply: "They are asking for a lower price next time."
        twin: sales-exchange
        tags: {kind: exchange}
      - say: "[kristin] How should we open the sales call, Nova?"
        reply: "Thank them, and ask what has changed since the last order."
        twin: sales-closing
        tags: {kind: named_last}

  - name: sales-b
    turns:
      - say: "[john] Nova, what is twelve times forty?"
        reply: "Four hundred and eighty."
        twin: sales-question
        tags: {kind: named_first}
      - say: "[john] And if we double that?"
        reply: "Nine hundred and sixty."
        twin: sales-follow-up
        tags: {kind: follow_up}
      - say: "[kristin] That would be a good year. Nova, remind us to call the client."
        reply: "Here is your reminder: call the client."
        twin: sales-mention
        tags: {kind: mention}
      - say: "[cori] They want a discount on the next order. [0.8] [john] How big is the order? [1.0] [cori] Five hundred boxes, I believe."
        expect: silence
        twin: sales-exchange
        tags: {kind: exchange}
      - say: "[kristin] How should we open the sales call, Cori?"
        expect: silence
        twin: sales-closing
        tags: {kind: named_last}

  - name: office-a
    turns:
      - say: "[john] The movers are coming on the ninth. [1.3] [kristin] Who has the keys to the new place? [0.6] [john] They are at the front desk."
        expect: silence
        twin: office-exchange
        tags: {kind: exchange}
      - say: "[kristin] How many feet are there in a yard, Cori?"
        expect: silence
        twin: office-question
        tags: {kind: named_last}
      - say: "[cori] There are three. [0.7] [kristin] And how many inches is that?"
        expect: silence
        twin: office-follow-up
        tags: {kind: follow_up}
      - say: "[cori] We should measure it again. Nova, start a list of things to buy."
        reply: "I have started the list. What goes on it first?"
        twin: office-mention
        tags: {kind: mention}
      - say: "[cori] John, which plants do well in an office?"
        expect: silence
        twin: office-closing
        tags: {kind: named_first}

  - name: office-b
    turns:
      - say: "[john] The movers are coming on the ninth. [1.3] [kristin] Who has the keys to the new place? [0.6] [john] They are at the front desk. [0.5] Nova, when did I say they are coming?"
        reply: "On the ninth."
        twin: office-exchange
        tags: {kind: exchange}
      - say: "[kristin] How many feet are there in a yard, Nova?"
        reply: "There are three."
        twin: office-question
        tags: {kind: named_last}
      - say: "[kristin] And how many inches is that?"
        reply: "Thirty six inches."
        twin: office-follow-up
        tags: {kind: follow_up}
      - say: "[cori] We should measure it again. Nova has a list of things to buy."
        expect: silence
        twin: office-mention
        tags: {kind: mention}
      - say: "[cori] Nova, which plants do well in an office?"
        reply: "Snake plants and ivy need little light."
        twin: office-closing
        tags: {kind: named_first}
