"""Writes the ctypes declarations of the public headers: declare.py HEADER OUTPUT.

It reads only the plain C that those headers use, and fails on anything else.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SCALARS = {name: f"c_{name}" for name in ("bool", "char", "double", "float", "int", "size_t")}
SCALARS |= {f"{u}int{n}_t": f"c_{u}int{n}" for u in ("", "u") for n in (8, 32, 64)}
STATEMENT = re.compile(r"\s*(?:#define +(\w+) *(.*)|#.*|([^;{}#]+(?:\{[^}]*\}[^;]*)?);)")


def expanded(header: Path, seen: set[Path]) -> str:
    """A header after those that it includes, without comments."""
    if header in seen:
        return ""
    seen.add(header)
    text = re.sub(r"/\*\* @cond.*?@endcond \*/", "", header.read_text(), flags=re.DOTALL)
    text = re.sub(r"/\*.*?\*/|\\\n|TERN_(BEGIN|END)_DECLS", " ", text, flags=re.DOTALL)
    return re.sub(r"#include <tern/(.*)>", lambda m: expanded(header.with_name(m[1]), seen), text)


def value(text: str) -> str:
    text = re.sub(r"(\d\.\d*)f", r"\1", " ".join(text.split()))
    return text.replace("NULL", "None").replace("{", "(").replace("}", ",)")


def variable(declaration: str) -> tuple[str, str]:
    """The name and the type. All pointers but those to text are void."""
    if function := re.search(r"\(\*(\w+)\)", declaration):
        return function[1], "c_void_p"
    match = re.fullmatch(
        r"(\w+)([ *]+)(\w+)(.*)", re.sub(r"\b(const|struct)\b ?", "", declaration).strip()
    )
    if not match:
        raise ValueError(f"cannot read {declaration!r}")
    base, stars, name, lengths = match[1], match[2].count("*"), match[3], match[4]
    if stars:
        return name, "c_char_p" if (base, stars) == ("char", 1) else "c_void_p"
    kind = "None" if base == "void" else SCALARS.get(base, base)
    return name, " * ".join([kind, *reversed(re.findall(r"\[(\w+)\]", lengths))])


def enumerators(body: str) -> Iterator[str]:
    following = "0"
    for item in body.split(","):
        name, _, given = (part.strip() for part in item.partition("="))
        yield f"{name} = {given or following}"
        following = f"{name} + 1"


def translate(statement: str) -> Iterator[str]:
    if match := re.fullmatch(r"(typedef )?enum (\w+) \{(.*)\}.*", statement):
        if match[1]:
            yield f"{match[2]} = c_int"
        yield from enumerators(match[3])
    elif match := re.fullmatch(r"typedef struct (\w+) \{(.*); \} \1", statement):
        fields = "".join("({!r}, {}), ".format(*variable(f)) for f in match[2].split(";"))
        yield f"class {match[1]}(Structure):\n    __slots__ = ()\n    _fields_ = [{fields}]"
    elif match := re.fullmatch(r"TERN_API (.*?)\((.*)\)", statement):
        name, result = variable(match[1])
        listed = re.sub(r"\)\(.*?\)", ")", match[2]).split(",") if match[2] != "void" else []
        yield f"{name} = library.{name}\n{name}.restype = {result}"
        yield f"{name}.argtypes = [{', '.join(variable(p)[1] for p in listed)}]"
    elif not re.fullmatch(r"typedef struct (\w+) \1", statement):
        yield "{} = {}".format(*variable(statement.removeprefix("typedef ")))


def declarations(header: Path) -> Iterator[str]:
    yield '"""Generated from the public headers."""\nfrom ctypes import *\nfrom pathlib import Path'
    yield 'library = CDLL(str(next(Path(__file__).parent.glob("libtern.so*"))))'
    text, at = expanded(header, set()).rstrip(), 0
    while at < len(text):
        match = STATEMENT.match(text, at)
        if not match:
            raise ValueError(f"cannot read {text[at : at + 80]!r}")
        at = match.end()
        if match[2]:
            yield f"{match[1]} = {value(match[2])}"
        elif match[3]:
            yield from translate(" ".join(match[3].split()))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("\n".join(declarations(Path(sys.argv[1]))) + "\n")
