# Copy this to .github/workflows/ to gate each pull request on calls to your agent.
# It suits socialcue's own source folder. In yours, install socialcue from a clone, and start your own agent.
name: voice agent
on: pull_request
permissions:
  contents: read

jobs:
  calls:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4 # The small networks, and the script's speech
        with:
          path: ~/.cache/socialcue
          key: socialcue-${{ hashFiles('examples/bank.yaml') }}
      - run: pip install '.[stage]' uv
      - name: Start the agent
        run: |
          uv run examples/pipecat_bot.py > bot.log 2>&1 &
          curl --fail --silent --retry 120 --retry-delay 1 --retry-connrefused http://127.0.0.1:8765/health
      - name: Call it
        run: >-
          socialcue run examples/bank.yaml --model 'pipecat:bot@ws://127.0.0.1:8765/ws?role=bank' --out runs/candidate
      - name: Gate it # Commit a trusted version's run folder, and add --against FOLDER.
        run: >-
          socialcue gate runs/candidate --junit gate.xml
          --require 'when.unmet<=0' --require 'when.cut_off<=5' --require 'when.dropped<=5'
          --require 'when.answer_p50_s[turn=3]<=4'
      - if: ${{ !cancelled() }}
        run: socialcue report runs/candidate --out report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: calls
          path: |
            report.html
            gate.xml
            bot.log
