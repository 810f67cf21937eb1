"""A taskset for verifiers, which finds one only as a top-level package."""

from triage_gym_taskset.taskset import TriageGymTaskset

__all__ = ["TriageGymTaskset"]
