# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 5. An ablation of your own
#
# An *ablation* takes one thing away, and measures what is lost. The hard part is to tell a real
# difference from luck. So write down the question, the measure and the sample size first.
#
# **Question:** how much do the handmade planes help the SL policy, beyond the stones themselves?
# **Measure:** accuracy on held-out games, after the same short training, with two seeds.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from exercises import exercise

from alphago import api

folder = Path(tempfile.mkdtemp())
SHORT = {"sl.steps": 150, "sl.batch": 64, "sl.curve_points": 3}
ARMS = {"all planes": {}, "stones only": {"sl.planes": 4}}
SEEDS = (1, 2)

runs = {}
for arm, changes in ARMS.items():
    for seed in SEEDS:
        runs[arm, seed] = out = folder / f"{arm} {seed}"
        api.run("tiny", stage="sl", out=out, settings={**SHORT, **changes, "seed": seed})

# %% [markdown]
# Every run keeps a log as it trains.

# %%
for (arm, seed), out in runs.items():
    log = pd.read_json(out / "log.jsonl", lines=True)
    plt.plot(log.step, log.loss, ".-", color=f"C{[*ARMS].index(arm)}", label=f"{arm}, seed {seed}")
plt.gca().set(xlabel="step", ylabel="training loss")
plt.legend()
# %% [markdown]
# `compare` shows that the runs differ only in what we meant to change, and how they did. There are
# two kinds of luck: which positions were held out, which the intervals cover, and how training
# went, which only the seeds show. Trust a difference that is larger than both.

# %%
result = api.compare(list(runs.values()))
print(result["settings"])
pd.DataFrame(result["intervals"]["sl.validation"], index=pd.MultiIndex.from_tuples(runs)).round(3)

# %% [markdown]
# ## An ablation of the search
#
# This needs no training. A match plays each opening from both sides, and gives an interval. Here
# the search loses everything that was learned, which leaves UCT.

# %%
limit = {"simulations": 50}
match = api.match(["rvp", "uct"], size=9, games=6, search=limit, out=folder / "match")
match["pairs"][0]["win_rate"]

# %% [markdown]
# Even a clean sweep of six games leaves a wide interval. Now change `ARMS`. Some questions:
#
# - Do the ladder planes matter? `{"sl.without": ["ladder_capture", "ladder_escape"]}`
# - Is a deeper network better after so few steps? `{"sl.layers": 8}`
# - Does mixing beat rollouts alone? Match `"rvp"` against `"rp"`, with `sprt=(0, 100)`.
#
# ## Exercises


# %%
@exercise
def win_rate_interval(wins: int, games: int) -> tuple[float, float]:
    """The 95% interval of Agresti and Coull.

    Add 1.92 wins and 1.92 losses, then p ± 1.96 √(p(1-p)/n).
    """
    raise NotImplementedError


# %%
@exercise
def games_needed(elo: float) -> float:
    """The games after which the win rate 1 / (1 + 10^(-elo/400)) is 1.96 · 0.5/√games above 50%."""
    raise NotImplementedError
