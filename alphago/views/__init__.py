"""Pictures of what the system sees: the board, the views of Figure 5, and game reviews."""
