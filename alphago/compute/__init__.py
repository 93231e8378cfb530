"""Where work runs: on threads, in processes, or on a cluster."""
