"""Tries an environment out: the audit, and golden episodes."""
