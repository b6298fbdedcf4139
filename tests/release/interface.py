"""The public interface as data. At a release: python tests/release/interface.py > tests/release/COMMIT.json"""

import enum
import importlib
import inspect
import json

import typer
from pydantic import BaseModel

MODULES = ["", ".designs", ".stats", ".runners", ".parity", ".componentwise", ".tables", ".baseline", ".reports"]
MODULES += [".notebooks"]


def parameters(function):
    """Those that go by position, in order; those that go by name; those that are required."""
    try:
        found = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    except (TypeError, ValueError):
        return None
    plain = [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "positional": [p.name for p in plain if p.kind is not p.KEYWORD_ONLY],
        "named": [p.name for p in plain if p.kind is p.KEYWORD_ONLY] + ["**" for p in found if p.kind is p.VAR_KEYWORD],
        "required": [p.name for p in plain if p.default is p.empty],
    }


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("boosters_eval")]
    names = {name for base in ours for name in (*vars(base), *getattr(base, "__annotations__", ()))}
    names |= set(cls.model_fields) if issubclass(cls, BaseModel) else set()
    return sorted(name for name in names if not name.startswith(("_", "model_", "set_")))


def names():
    found = {}
    for suffix in MODULES:
        module = importlib.import_module(f"boosters_eval{suffix}")
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            called = inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, enum.Enum))
            found[path] = parameters(value) if called else None
            for member in members(value) if inspect.isclass(value) else ():
                method = getattr(value, member, None)
                found[f"{path}.{member}"] = parameters(method) if inspect.isroutine(method) else None
    return found


def commands(command=None, path="boosters-eval"):
    from boosters_eval.cli import app

    command = command or typer.main.get_command(app)
    options = [p for p in command.params if p.param_type_name == "option"]
    found = {
        path: {
            "positional": [p.name for p in command.params if p.param_type_name == "argument"],
            "named": [flag for p in options for flag in (*p.opts, *p.secondary_opts)],
            "required": [p.opts[0] for p in command.params if p.required],
        }
    }
    for name, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{path} {name}")
    return found


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in (names() | commands()).items()]
    print("{\n" + ",\n".join(lines) + "\n}")
