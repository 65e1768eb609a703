"""What surrounds a run of the workflow: its lock, its output guard, and its jobs' processes."""
