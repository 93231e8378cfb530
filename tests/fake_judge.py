"""A GTP program that judges by a rule that tests can work out: a stone is worth its row's number.

Its first argument is the command by which it gives a score, or a way to misbehave. It adds a
line to the file that its second argument names for each verdict.
"""

import sys
from pathlib import Path

mode, log = sys.argv[1], Path(sys.argv[2])
question = {
    "babble": "final_score",
    "crash": "final_score",
    "rootless": "kata-genmove_analyze",
}.get(mode, mode)
lead = 0  # Black's.
for line in sys.stdin:
    command, *arguments = line.split()
    response = ""
    if command == "quit" or (command == question and mode == "crash"):
        break
    if command == "list_commands":
        response = f"play\n{question}"
    elif command == "clear_board":
        lead = 0
    elif command == "play" and arguments[1] != "pass":
        lead += int(arguments[1][1:]) * (1 if arguments[0] == "B" else -1)
    elif command == question:
        with log.open("a") as stream:
            print(lead, file=stream)
        if mode == "babble":
            response = "it is close"
        elif question == "kata-genmove_analyze":
            own = lead if arguments[0] == "B" else -lead
            moves = f"info move A1 scoreLead {own} pv A1 info move A2 scoreLead -99 pv A2"
            root = f"info move A1 scoreLead 99 pv A1 rootInfo visits 6 scoreLead {own}"
            last = moves if mode == "rootless" else root
            response = f"\ninfo move A1 scoreLead 77 pv A1\n{last}\nplay A1"
        else:
            response = f"{'B' if lead > 0 else 'W'}+{abs(lead)} (a guess)" if lead else "0"
    print(f"= {response}\n", flush=True)
