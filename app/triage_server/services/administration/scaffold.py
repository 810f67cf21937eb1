"""Writes a new environment's package, from the files of `templates`."""

import re
from pathlib import Path
from string import Template

from triage_gym_sdk.environment import NAME
from triage_server.inputs.errors import Conflict, Invalid
from triage_server.installed.registry import BROKEN, ENVIRONMENTS

_TEMPLATES = Path(__file__).parent / "templates"


def write_environment(folder: Path, kind: str) -> str:
    """`kind` is `labels` or `tools`. It returns the environment's name, which is the folder's."""
    folder = folder.resolve()
    name = re.sub(r"[\s_.-]+", "-", folder.name.lower()).strip("-")
    if not NAME.fullmatch(name) or len(name) > 40:
        raise Invalid(
            f"{folder.name!r} can't name an environment. Use up to 40 letters from a to z, digits "
            "and hyphens, beginning with a letter."
        )
    if name in ENVIRONMENTS or name in BROKEN:
        raise Conflict(f"An environment named {name} is already installed. Choose another name.")
    if folder.exists() and not (folder.is_dir() and {p.name for p in folder.iterdir()} <= {".git"}):
        raise Conflict(f"{folder} is not an empty folder. Nothing was written.")
    # The suffix keeps a name such as `email` from hiding another module.
    package = f"{name.replace('-', '_')}_env"
    for source in [*(_TEMPLATES / "common").rglob("*.tmpl"), *(_TEMPLATES / kind).rglob("*.tmpl")]:
        relative = Path(*source.relative_to(_TEMPLATES).parts[1:]).with_suffix("")
        target = folder.joinpath(
            *(package if part == "package" else part for part in relative.parts)
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(Template(source.read_text()).substitute(name=name, package=package))
    return name
