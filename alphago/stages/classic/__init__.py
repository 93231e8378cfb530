"""The pipeline of 2016: its stages, what they cost, its evaluation and its report."""
