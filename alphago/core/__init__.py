"""What every other folder uses: errors, files, settings, progress, kernels and statistics."""
