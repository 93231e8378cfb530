"""A GTP program that misbehaves as its argument says."""

import os
import subprocess
import sys
import time
from pathlib import Path

mode = sys.argv[1]
if len(sys.argv) > 2:  # It starts a child, and writes both their ids to this file.
    child = subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(600)"], stdout=subprocess.DEVNULL
    )
    Path(sys.argv[2]).write_text(f"{os.getpid()} {child.pid}\n")
print("A banner, before any response")
for line in sys.stdin:
    command, response = line.split()[0], "= "
    if command == "quit" or (command == "genmove" and mode == "crash"):
        break
    while command == "genmove" and mode.startswith("flood"):
        print("=" * 1000, end="\n" if mode == "flood-lines" else "")
    if command == "genmove":
        time.sleep({"hang": 600, "slow": 1.2}.get(mode, 0))
        response += {"illegal": "A1", "babble": "Z99", "resign": "resign"}.get(mode, "pass")
    elif command.startswith("kgs-"):
        response = "? unknown command"
    print(response, end="\r\n\r\n", flush=True)
