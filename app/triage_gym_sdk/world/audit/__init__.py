"""The proofs that every world is held to."""
