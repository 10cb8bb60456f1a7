"""Property tests that run on generated C programs."""
