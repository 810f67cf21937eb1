"""Reads English far enough to tell what a text says to do, and to what."""
