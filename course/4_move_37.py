# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Reading move 37
#
# On 10 March 2016, in the second game against Lee Sedol, AlphaGo played a shoulder hit on the fifth
# line that startled the commentators. We ask our own 19x19 model about it, in the ways of the
# paper's Figure 5. That model had under an hour of training on one GPU, so expect it to disagree,
# although this game was one of the 148,000 that it learned from.

# %%
import matplotlib.pyplot as plt
import numpy as np
from exercises import exercise

from alphago import api

OPENING = """Q16 D4 C16 R4 P4 P3 O3 Q3 C6 F3 N4 R6 J17 D10 Q5 R5 C4 C3
B3 C5 B4 B5 D5 B6 D3 E4 D2 C7 K4 C13 E16 R14 R15 Q14 O16 Q11"""
MOVE_37 = "P10"

position = api.Position(19)
for vertex in OPENING.split():
    position = position.play(vertex)
model = api.load("19x19")
position.play(MOVE_37)

# %% [markdown]
# ## Would an expert play it?
#
# That is the SL policy's question.

# %%
policy = model.policy(position)
chance = policy[position.index(MOVE_37)]
print(f"{MOVE_37} is choice {(policy >= chance).sum()}, at 1 in {1 / chance:,.0f}")
policy

# %% [markdown]
# ## Is it good?
#
# That is the value network's. We play every move and ask about the result (Figure 5a). The answer
# is for the opponent, who is then to move, so its sign is turned.

# %%
moves = position.sensible_moves()
values = dict(zip(moves, -model.value([position.play(move) for move in moves]), strict=True))
ranked = sorted(values, key=values.get, reverse=True)
print(f"{MOVE_37} is choice {ranked.index(MOVE_37) + 1}, with {values[MOVE_37]:+.3f}")
print("the best:", ", ".join(f"{move} {values[move]:+.3f}" for move in ranked[:5]))

# %% [markdown]
# ## Would the search find it?
#
# A move is tried only once its bonus, c·P·√N, outweighs what the favourites have shown. So a move
# with a tiny prior needs a great many simulations before it gets its first.

# %%
tree = model.search(position, simulations=1500, seed=1)
print(tree.table().set_index("move").loc[[tree.best, MOVE_37]])
tree

# %% [markdown]
# We can make it look harder, by giving the search a policy of our own that adds to that one prior.


# %%
def hinted(positions: list[api.Position]) -> np.ndarray:
    chances = model.policy(positions)
    for row, asked in zip(chances, positions, strict=True):
        if asked == position:
            row[position.index(MOVE_37)] += 0.3
    return chances


told = model.search(position, simulations=800, seed=1, policy=hinted)
print("it expects:", MOVE_37, *told[MOVE_37].variation())
told

# %% [markdown]
# ## The game so far
#
# Compare the differences between moves above with how much the value jumps from one position to
# the next. A small network's noise is as large as what it has to tell apart.

# %%
past = position.history()
plt.plot(model.value(past) * [1 if p.to_move == "B" else -1 for p in past], ".-")
plt.gca().set(xlabel="moves played", ylabel="value for Black", ylim=(-1, 1))

# %% [markdown]
# ## Exercises


# %%
@exercise
def surprises(model: api.Model, position: api.Position) -> np.ndarray:
    """For each move that led to the position, -log2 of its probability under the SL policy."""
    raise NotImplementedError


# %%
@exercise
def simulations_before_a_try(prior: float, gap: float, c_puct: float) -> float:
    """The N at which an untried move's bonus, c_puct · P · √N, makes up for a gap in Q."""
    raise NotImplementedError
