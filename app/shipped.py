"""Where the seed files and the migrations are: beside `app` in a checkout, inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_HOME = _PACKAGE if (_PACKAGE / "migrations" / "env.py").exists() else _PACKAGE.parent

SEED_DIR = _HOME / "seed"
MIGRATIONS_DIR = _HOME / "migrations"
