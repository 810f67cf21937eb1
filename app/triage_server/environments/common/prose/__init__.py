"""Grades free text with word rules. docs/rewards.md states them.

Every table here is a reward rule: a change that alters a score needs a new version of `strict`.
"""
