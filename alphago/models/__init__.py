"""The policies and the value network: their weights, their files and how they are run."""
