"""The installed environments: finding them, and reading their data and their prompts."""
