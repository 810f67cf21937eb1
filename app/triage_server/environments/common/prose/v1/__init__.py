"""Version 1 of the free-text rules. Stored episodes replay under it, so no score may change."""
