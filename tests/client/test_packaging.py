import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_plays_with_httpx_and_none_of_the_server(server, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT / "client", check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("METADATA")))
    needs = message_from_bytes(metadata).get_all("Requires-Dist")
    assert [need.partition(">")[0] for need in needs if "extra" not in need] == ["httpx"]
    assert "triage_gym/py.typed" in names
    code = f"""
import sys
sys.path.insert(0, {str(wheel)!r})
sys.modules.update(dict.fromkeys(["triage_server", "msgspec", "litestar", "sqlalchemy", "trl"]))
import triage_gym.integrations.trl
print(".whl" in triage_gym.__file__, triage_gym.Client({server.url!r}).reset().done)
try:
    triage_gym.LocalClient()
except triage_gym.TriageGymError as error:
    print("needs the triage-gym package" in error.message)
"""
    played = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert played.stdout == "True False\nTrue\n", played.stderr
