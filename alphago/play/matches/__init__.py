"""Matches between our players and outside programs."""
