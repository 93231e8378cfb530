"""What the models see: the input planes, and the features of the linear policies."""
