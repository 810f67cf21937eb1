"""What this process runs with: its settings, version, shipped files and telemetry."""
