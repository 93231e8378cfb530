"""What all the studies share: training, matches, result files, plots and verdicts."""
