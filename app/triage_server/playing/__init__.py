"""Playing an episode: reading a move, deciding, and building the reply. It does no I/O."""
