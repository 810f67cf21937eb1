"""The release's version. OpenEnv's validator wants it to start with 1."""

VERSION = "1.0.0"
