# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. Training a policy, and REINFORCE
#
# AlphaGo's policy first imitates experts (equation 1 of the paper), and then learns to win
# (equation 2). Both follow the same gradient. Here the policy is a single 3x3 convolution, so
# that NumPy is enough and the gradient can be written out.

# %%
import itertools

import matplotlib.pyplot as plt
import numpy as np
from exercises import exercise

from alphago import api

SENSIBLE = api.Position.PLANES.index("sensibleness")


def features_of(planes: np.ndarray) -> np.ndarray:
    """[position, point, feature]: the planes of each point and of the eight around it."""
    padded = np.pad(planes, [(0, 0), (1, 1), (1, 1), (0, 0)])
    squares = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    return squares.reshape(len(planes), planes.shape[1] ** 2, -1).astype(np.float32)


def chances_of(weights: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """p(a | s): a softmax over the sensible moves."""
    logits = features_of(planes) @ weights
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds *= planes[..., SENSIBLE].reshape(odds.shape)
    return odds / odds.sum(axis=1, keepdims=True).clip(1e-30)


def gradient(weights: np.ndarray, planes: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """[position, feature]: ∂ log p(a | s) / ∂w, which is a's features less the expected ones."""
    surprise = -chances_of(weights, planes)
    surprise[np.arange(len(moves)), moves] += 1
    return (surprise[:, None] @ features_of(planes))[:, 0]


# %% [markdown]
# ## Supervised learning
#
# `api.batches` gives positions from games, with the move that was played. The bundled games are
# engine-played. Whole games are held out for the test, because the positions of one game are alike.

# %%
held_out = next(api.batches("sample", size=9, batch=1000, split="test"))
sl, curve = np.zeros(9 * len(api.Position.PLANES), np.float32), {}
for step, batch in enumerate(itertools.islice(api.batches("sample", size=9, batch=64), 601)):
    if step % 100 == 0:
        curve[step] = (chances_of(sl, held_out.planes).argmax(axis=1) == held_out.moves).mean()
    sl += 0.3 * gradient(sl, batch.planes, batch.moves).mean(axis=0)
plt.plot(curve.keys(), curve.values(), ".-")
plt.gca().set(xlabel="step", ylabel="accuracy on held-out games")
# %% [markdown]
# ## REINFORCE
#
# Now the policy plays, and takes the same step on *its own* moves, times the outcome z: towards the
# moves of games that it won, and away from those of games that it lost. A convolution fits any
# board, so it plays on 5x5, where games are short.

# %%
rng = np.random.default_rng(0)


def play(learner: np.ndarray, opponent: np.ndarray, colour: str) -> tuple[list, list, float]:
    """One game. Returns the learner's planes, its moves, and its outcome."""
    position, seen, chosen = api.Position(5, komi=3.5), [], []
    while not position.is_over:
        planes, is_learner = position.planes(), position.to_move == colour
        chances = chances_of(learner if is_learner else opponent, planes[None])[0]
        move = int(np.argmax(chances / rng.exponential(size=len(chances))))  # A sample.
        vertex = position.vertex(*divmod(move, position.size))
        if vertex not in position.sensible_moves():  # None is left, or it repeats a position.
            vertex = "pass"
        elif is_learner:
            seen.append(planes)
            chosen.append(move)
        position = position.play(vertex)
    return seen, chosen, float(np.sign(position.score())) * (1 if colour == "B" else -1)


rl, outcomes = sl.copy(), []
for colour in "BW" * 600:
    seen, chosen, z = play(rl, sl, colour)
    rl += 0.01 * z * gradient(rl, np.array(seen), np.array(chosen)).sum(axis=0)
    outcomes.append(z)
plt.plot(range(200, 1201, 200), (np.reshape(outcomes, (-1, 200)) > 0).mean(axis=1), ".-")
plt.axhline(0.5, color="grey", linestyle="--")
plt.gca().set(xlabel="games", ylabel="wins against the SL policy")
# %% [markdown]
# Each point is 200 games, so it may be off by 7 points either way. Did it learn to play better, or
# only to be surer of the moves that it already liked? Doubling the SL weights makes them surer, and
# teaches them nothing:

# %%
for name, weights in [("RL", rl), ("SL, doubled", 2 * sl)]:
    wins = sum(play(weights, sl, colour)[2] > 0 for colour in "BW" * 100)
    print(f"{name} wins {wins} of 200 against SL")

# %% [markdown]
# `alphago run tiny` does all this with real networks, and goes on to the value network.
#
# ## Exercises


# %%
@exercise
def mirrored(planes: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A batch with left and right swapped. Such symmetries make eight examples out of each."""
    raise NotImplementedError


# %%
@exercise
def advantages(z: float, values: np.ndarray) -> np.ndarray:
    """z_t - v(s_t) for every move of a game. `z` is Black's outcome, and Black moves first.

    Each of `values` is for the player to move. The paper's second pass subtracts this baseline.
    """
    raise NotImplementedError
