"""Game records: reading and writing SGF, the game store, and downloads."""
