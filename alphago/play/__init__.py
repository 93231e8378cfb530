"""Playing: players, self-play, matches, ratings and GTP."""
