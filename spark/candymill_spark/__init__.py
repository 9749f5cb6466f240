"""The parts of job.py. Not a stable API."""
