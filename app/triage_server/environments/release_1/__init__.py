"""Reads the steps that release 1.0 stored: an action and its grade, and nothing else.

What those steps changed, and what the agent then saw, is worked out here from the stored grade.
This is a record of that release. It shares nothing with today's graders and prompts, so that a
change to them leaves it as it is. Never edit it.
"""
