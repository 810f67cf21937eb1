"""Reads what a model wrote, as text or as tool calls. Nothing in it is ever read as a control."""
