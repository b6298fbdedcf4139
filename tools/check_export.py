"""Fail unless boosters_eval/ is exactly what the notebooks export.

The export goes into an empty package, since a deleted notebook would otherwise leave its module behind.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def modules(root: Path) -> dict[str, bytes]:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in (root / "boosters_eval").rglob("*.py")}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "nbs", Path(folder, "nbs"))
        shutil.copy(ROOT / "pyproject.toml", folder)
        subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=folder, check=True)
        exported, committed = modules(Path(folder)), modules(ROOT)
    stale = sorted(name for name in exported | committed if exported.get(name) != committed.get(name))
    if stale:
        sys.exit("These differ from what the notebooks export; run `make format`:\n  " + "\n  ".join(stale))
    print(f"The export matches the notebooks ({len(exported)} modules).")


if __name__ == "__main__":
    main()
