"""What every layer holds input to: its limits, its JSON, and the refusals that name a cause."""
