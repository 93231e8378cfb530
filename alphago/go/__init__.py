"""The game: rules, ladders, scoring, symmetries and coordinates."""
