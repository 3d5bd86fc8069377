"""Writes a file as a C definition of a UfBlob, optionally with its #include lines expanded."""

import argparse
import re
from pathlib import Path

INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def expand(path: Path, root: Path, seen: set[Path]) -> str:
    """Returns the file's text, with each header in place of its first #include."""
    if path in seen:
        return ""
    seen.add(path)
    text = path.read_text(encoding="utf-8")
    return INCLUDE.sub(lambda match: expand(root / match[1], root, seen), text)


def definition(symbol: str, data: bytes) -> str:
    rows = (",".join(map(str, data[at : at + 32])) for at in range(0, len(data), 32))
    body = ",\n".join(rows)
    return (
        '#include "gpu/blob.h"\n'
        f"static _Alignas(16) const unsigned char data[] = {{\n{body}}};\n"
        f"const UfBlob {symbol} = {{data, sizeof(data)}};\n"
    )


def make_path(path: Path) -> str:
    return path.as_posix().replace(" ", "\\ ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("symbol")
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--inline-from", type=Path, help="the folder that includes start from")
    parser.add_argument("--depfile", type=Path)
    args = parser.parse_args()

    seen: set[Path] = set()
    if args.inline_from:
        data = expand(args.input, args.inline_from, seen).encode()
    else:
        data = args.input.read_bytes()
    args.output.write_text(definition(args.symbol, data), encoding="utf-8")
    if args.depfile:
        sources = " ".join(sorted(map(make_path, seen)))
        args.depfile.write_text(f"{make_path(args.output)}: {sources}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
