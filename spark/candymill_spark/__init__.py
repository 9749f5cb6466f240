"""The modules behind job.py, which ships them to the executors. They are not a stable API."""
