# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. The board, and what the networks see
#
# Two players take turns to put stones on the points of a grid. Touching stones of one colour form a
# *chain*, and the empty points beside it are its *liberties*. A chain with no liberty is captured.
# After two passes, each player scores their stones and the space that only they surround.

# %%
import matplotlib.pyplot as plt
import numpy as np
from exercises import exercise

from alphago import api

position = api.Position(9)
for vertex in ["E5", "E4", "D4", "C7", "F4", "G7"]:
    position = position.play(vertex)
position

# %% [markdown]
# A position never changes: `play` returns a new one. White's stone at E4 has one liberty left,
# which is called *atari*. Black can capture it.

# %%
position.play("E3")

# %% [markdown]
# The same position as an array, with the top row first. Black is 1 and White is -1.

# %%
print(position.board)
print(position.to_move, "to move; E4 is at", position.index("E4"))

# %% [markdown]
# ## The planes
#
# A network does not get the board, but 49 yes-or-no questions about each point (Extended Data
# Table 2). They are asked for *the player to move*, so one network plays both colours. Counts are
# one-hot: there is a plane for "one liberty", another for "two liberties", and so on.

# %%
planes = position.planes()
shown = ["own_stones", "opponent_stones", "turns_since_0", "liberties_1", "capture_size_1"]
figure, panels = plt.subplots(1, len(shown), figsize=(12, 2.6))
for panel, name in zip(panels, shown, strict=True):
    panel.imshow(planes[:, :, api.Position.PLANES.index(name)], cmap="Greens", vmin=0, vmax=1)
    panel.set(title=name, xticks=[], yticks=[])

# %% [markdown]
# From those planes the *policy network* says where an expert would play, in per cent. The *value
# network* says who is winning, from -1 to 1 for the player to move.

# %%
model = api.load("9x9")
print(f"value: {model.value(position):+.2f}")
model.policy(position)

# %% [markdown]
# ## Exercises
#
# Replace each `raise` by your code, and run the cell: it checks itself. `solutions.py` has answers.


# %%
@exercise
def count_liberties(board: np.ndarray, row: int, column: int) -> int:
    """The liberties of the chain that has a stone there. Count a shared point only once."""
    raise NotImplementedError


# %%
@exercise
def capturing_moves(position: api.Position) -> list[str]:
    """The legal moves that capture something. Use the plane "capture_size_0", or `play`."""
    raise NotImplementedError
