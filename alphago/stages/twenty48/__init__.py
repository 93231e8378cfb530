"""The pipeline of 2048."""
