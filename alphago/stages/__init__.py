"""The pipeline: what each stage reads and writes, resuming, and the report."""
