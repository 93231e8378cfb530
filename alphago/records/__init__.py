"""Game records: SGF in and out, and the HDF5 game store."""
