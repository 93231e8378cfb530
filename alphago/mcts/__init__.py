"""Monte Carlo tree search for any game: the tree, selection rules and backup."""
