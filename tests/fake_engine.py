"""A GTP program that misbehaves as its argument says."""

import sys
import time

mode = sys.argv[1]
print("A banner, before any response")
for line in sys.stdin:
    command, response = line.split()[0], "= "
    if command == "quit" or (command == "genmove" and mode == "crash"):
        break
    if command == "genmove":
        time.sleep({"hang": 600, "slow": 1.2}.get(mode, 0))
        response += {"illegal": "A1", "babble": "Z99", "resign": "resign"}.get(mode, "pass")
    elif command.startswith("kgs-"):
        response = "? unknown command"
    print(response, end="\r\n\r\n", flush=True)
