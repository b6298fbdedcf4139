"""A program written against a release keeps working: its names, parameters, commands and flags are all still there."""

import json
from pathlib import Path

import pytest
from release import interface


def breaks(name, then, now):
    if then is None:
        return
    if now is None:
        yield f"{name} can no longer be called"
        return
    if now["positional"][: len(then["positional"])] != then["positional"]:
        yield f"{name} took {then['positional']} by position, and takes {now['positional']}"
    for lost in set(then["named"]) - {*now["named"], *now["positional"]}:
        yield f"{name} no longer takes {lost}"
    for added in set(now["required"]) - set(then["required"]):
        yield f"{name} requires {added}"


@pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_nothing_of_a_release_is_lost(release):
    then, now = json.loads(release.read_text()), interface.names() | interface.commands()
    assert [name for name in then if name not in now] == []
    assert [line for name in then for line in breaks(name, then[name], now[name])] == []


@pytest.mark.parametrize("changed", [lambda b, a, *, c=0: 0, lambda a, b: 0, lambda a, b, d, *, c=0: 0])
def test_a_break_is_seen(changed):
    assert list(breaks("f", interface.parameters(lambda a, b, *, c=0: 0), interface.parameters(changed)))
