"""Choosing moves in a real game: time, passing, dead stones and resignation."""
