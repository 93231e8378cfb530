"""The training loop, the learner, optimisers and devices. They know no game."""
