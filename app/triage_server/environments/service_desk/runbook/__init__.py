"""An agent that works from observations alone, as a careful technician with a runbook would.

It is the proof that a task is fair, so it imports nothing from the world, the faults or the grader.
"""
