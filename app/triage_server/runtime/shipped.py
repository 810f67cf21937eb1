"""Where the seed files and the migrations are: in the package in a wheel, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_HOME = _PACKAGE if (_PACKAGE / "migrations" / "env.py").exists() else _PACKAGE.parents[1]

SEED_DIR = _HOME / "seed"
MIGRATIONS_DIR = _HOME / "migrations"
