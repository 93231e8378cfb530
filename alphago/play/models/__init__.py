"""Model folders, and what each kind of model can do."""
