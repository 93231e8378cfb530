"""The `alphago` command: a thin front end to `alphago.api`."""
