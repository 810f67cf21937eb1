"""The user's own function as an agent. It runs in this process, with this process's rights."""

import asyncio
import copy
import inspect
import pkgutil
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from triage_gym_sdk import Environment, Json
from triage_server.agents.agent import Move, Turn
from triage_server.agents.tickets import labels_asked
from triage_server.inputs.errors import AgentFailure, Invalid

_ON_REQUEST = ("messages", "tools", "memory")


class OwnAgent:
    def __init__(self, target: str, environment: Environment) -> None:
        """`target` is `module:callable`, or `path/to/file.py:callable`."""
        self.name = f"code:{target}"[:255]
        self._target, self._is_help_desk = target, environment.data.takes_imports
        known = set(sys.modules)
        self._call, source = _load(target)
        self._wanted = _asks_for(self._call, target)
        self.calls_tools = "tools" in self._wanted
        self.reads_prompts = "messages" in self._wanted
        self.settings: Json = {}
        if source:
            code = {"file": source.name, "sha256": _hash([source])}
            if imported := sorted(_own_files(sys.modules.keys() - known) - {source}):
                code["imports_sha256"] = _hash(imported)
            self.settings["code"] = code

    async def act(self, turn: Turn) -> Move:
        more = {"messages": turn.messages, "tools": turn.tools}
        given: Json = copy.deepcopy({name: more[name] for name in more if name in self._wanted})
        if "memory" in self._wanted:
            given["memory"] = turn.memory

        def call() -> Any:
            # asyncio can't carry StopIteration out of a thread, and SystemExit would end the loop.
            try:
                return self._call(copy.deepcopy(turn.observation), **given)
            except (Exception, SystemExit) as error:
                raise AgentFailure(_trouble(self._target, error)) from None

        answer = await asyncio.to_thread(call)
        if inspect.isawaitable(answer):
            try:
                answer = await answer
            except (Exception, SystemExit) as error:
                raise AgentFailure(_trouble(self._target, error)) from None
        return self._move(answer, turn)

    def _move(self, answer: Any, turn: Turn) -> Move:
        try:
            plain = msgspec.to_builtins(answer, enc_hook=_plain, str_keys=True)
        except (TypeError, ValueError, RecursionError) as error:
            raise AgentFailure(f"{self._target} returned what is not JSON: {error}") from None
        if isinstance(plain, str):
            labels = labels_asked(turn.observation) if self._is_help_desk else {}
            fields = [field for field, known in labels.items() if plain in known]
            is_a_label = len(labels) == len(fields) == 1
            return Move(action={fields[0]: plain}) if is_a_label else Move(completion=plain)
        if not isinstance(plain, dict):
            raise AgentFailure(
                f"{self._target} returned {type(answer).__name__}. It must return the action as a "
                "dict, or a model's reply as a str."
            )
        usage = plain.pop("usage", None)
        counts = usage if isinstance(usage, dict) else {}
        names = ("prompt_tokens", "completion_tokens", "cached_tokens")
        used = {name: counts[name] for name in names if type(counts.get(name)) is int}
        if plain.get("role") == "assistant":
            return Move(message=plain, usage=used)
        return Move(action=plain, usage=used)


def _plain(value: Any) -> Any:
    """NumPy's and PyTorch's values, and Pydantic's models."""
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__}")


def _load(target: str) -> tuple[Callable[..., Any], Path | None]:
    module, _, name = target.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        if not Path(module).is_file():
            raise Invalid(f"There is no file {module}.", field="agent")
        folder, module = Path(module).resolve().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
        call = found() if inspect.isclass(found) else found
    except (Exception, SystemExit) as error:
        raise Invalid(_trouble(f"Loading {target}", error), field="agent") from None
    if not callable(call):
        raise Invalid(f"{target} is a {type(call).__name__}, which can't be called.", field="agent")
    file = getattr(sys.modules.get(module), "__file__", None)
    return call, Path(file) if file and Path(file).is_file() else None


def _own_files(modules: Iterable[str]) -> set[Path]:
    """Those that are neither Python's nor of an installed library."""
    files = (getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in modules)
    others = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    ours = str(Path(__file__).parents[1])
    return {
        Path(file)
        for file in files
        if isinstance(file, str) and not file.startswith((*others, ours)) and Path(file).is_file()
    }


def _hash(sources: list[Path]) -> str:
    return sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _asks_for(call: Callable[..., Any], target: str) -> set[str]:
    try:
        signature = inspect.signature(call)
    except ValueError:
        return set()
    wanted = set(_ON_REQUEST).intersection(signature.parameters)
    try:
        signature.bind({}, **dict.fromkeys(wanted))
    except TypeError:
        raise Invalid(
            f"{target} takes {signature}. It must take the observation, and after that only: "
            f"{', '.join(_ON_REQUEST)}.",
            field="agent",
        ) from None
    return wanted


def _trouble(what: str, error: BaseException) -> str:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename not in (__file__, pkgutil.__file__) and "importlib" not in frame.filename
    ]
    where = "".join(traceback.format_list(frames[-5:]))
    return f"{what} raised {type(error).__name__}: {error}\n{where}".rstrip()
