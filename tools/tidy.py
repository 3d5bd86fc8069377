"""Runs clang-tidy once on each C file of a build, whose database lists some files many times."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path


def write_database(build: Path, folder: Path) -> list[Path]:
    """Keeps one command for each hand-written file, the AVX2 one for kernels."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path = Path(entry["directory"], entry["file"]).resolve()
        if not path.is_relative_to(build) and (path not in commands or "=avx2" in entry["command"]):
            commands[path] = entry
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(json.dumps(list(commands.values())))
    return list(commands)


def is_clean(database: Path, path: Path) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(database), str(path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("only", nargs="*", type=Path, help="files or folders (default: all)")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    database = args.build / "tidy"
    paths = write_database(args.build.resolve(), database)
    if args.only:
        paths = [p for p in paths if any(p.is_relative_to(only.resolve()) for only in args.only)]
    with ThreadPoolExecutor(args.jobs) as pool:
        return 0 if all(list(pool.map(partial(is_clean, database), paths))) else 1


if __name__ == "__main__":
    sys.exit(main())
