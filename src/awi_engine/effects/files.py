"""What the programs that read and write named files do."""

import posixpath
import re
from collections.abc import Callable
from itertools import pairwise

from awi_engine.effects.footprint import Footprint
from awi_engine.effects.patches import patched_files
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import ANY_DEPTH, HOLE, STAR, Options, as_glob, by_name, is_literal, names
from awi_engine.effects.wrappers import find_roots, tar_words

# Programs whose operands are all read, or all written -> their flags that take a value.
_READERS = by_name(
    {
        "cat tac rev wc less more bat zcat strings file cmp comm md5 md5sum sha1sum sha256sum sha512sum cksum": "",
        "head tail": "-n -c --lines --bytes",
        "cut paste": "-d -f -c -b --delimiter --fields",
        "nl": "-b -n -s -v -w -i",
        "od hexdump": "-A -j -N -t -n -s -e",
        "column fold fmt expand join shasum": "-s -w -c -a",
        "diff": "-U -C -x -I --exclude --label",
        "sort shuf base64": "-k -t -o -S -T -w --key --output",
        "uniq xxd": "-f -s -w -l -c -g",
    }
)
_WRITERS = by_name(
    {
        "rm grm rmdir unlink shred trash tee": "",
        "touch": "-d -r -t",
        "mkdir mkfifo": "-m --mode",
        "truncate": "-s -r --size",
    }
)
_SEARCH_VALUED = "-e -f -m -A -B -C --regexp --file --max-count --context --after-context --before-context"
_SEARCHERS = by_name(
    {
        "grep egrep fgrep zgrep": _SEARCH_VALUED + " -d -D --include --exclude --exclude-dir",
        "rg ag ack": _SEARCH_VALUED + " -g -t -T -r -j -M -E -d --glob --iglob --type --type-not --replace --color "
        "--max-depth --sort --max-columns --pre",
    }
)
_SED_FILE = re.compile(r"(?:^|[;\n{}/\d$])\s*[gpI]*([rRwW]) +([^\s/].{0,255}|/.{0,255}[^/g\n])$", re.MULTILINE)
_SED_RUNS = re.compile(r"(?:^|[;\n{])\s*[\d$,]*e(?: |$)|/[gpI]*e[gpI]*\s*(?:;|$)")
_SED_SUBSTITUTION = re.compile(r"s([/|#,@:])(?:\\.|(?!\1)[^\\\n])*\1(?:\\.|(?!\1)[^\\\n])*\1")
_ON_A_HOST = re.compile(r"[^/]{2,}:")
_AWK_ESCAPES = re.compile(r"system\s*\(|getline|\bprintf?\b[^;{}\n]{0,200}[>|]")


def _reader(command: Command, seen: Footprint) -> None:
    program = command.program
    options = Options(command.words[1:], _READERS[program])
    operands = options.operands
    if program in ("uniq", "xxd"):
        operands, outputs = operands[:1], operands[1:]
    else:
        outputs = options.values("-o", "--output")
    seen.read(operands, tree=program == "diff" and options.has("-r", "--recursive"))
    seen.write(outputs)


def _writer(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], _WRITERS[command.program])
    seen.write(options.operands, tree=options.has("-r", "-R", "--recursive") and command.program != "touch")


def _permissions(command: Command, seen: Footprint) -> None:
    words = [word for word in command.words[1:] if not re.fullmatch(r"-[Rfhv]+|--.*", word)]
    by_example = any(word.startswith("--reference=") for word in command.words)  # then no mode comes first
    seen.write(words if by_example else words[1:], tree=Options(command.words[1:]).has("-R", "--recursive"))


def _transfer(command: Command, seen: Footprint) -> None:
    program = command.program
    options = Options(command.words[1:], names("-t --target-directory -m -o -g -S"))
    folder = options.values("-t", "--target-directory")
    operands = options.operands + folder
    sources, target = (operands[:-1], operands[-1]) if len(operands) > 1 else (operands, ".")
    tree = program == "mv" or options.has("-r", "-R", "-a", "--recursive", "--archive")
    # What is moved or linked can then be read under another name.
    seen.read(sources, tree=tree, sure=program in ("cp", "install"))
    seen.write(sources if program == "mv" else (), tree=True)
    inside = [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
    if folder or len(sources) > 1 or target.endswith("/") or posixpath.basename(target) in (".", "..", "~"):
        seen.write(inside, tree=tree)
    else:
        seen.write([target], tree=tree)
        seen.write(inside if "." not in posixpath.basename(target)[1:] else (), sure=False)


def _search(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], _SEARCHERS[command.program])
    if options.has("--files", "--version", "--help", "--type-list"):
        return
    if options.has("--pre"):  # it is run on each file
        seen.lose_sight("opaque-script")
    seen.read(options.values("-f", "--file"))
    paths = options.operands if options.has("-e", "--regexp", "-f", "--file") else options.operands[1:]
    asked = options.has("-r", "-R", "--recursive", "--dereference-recursive") or "recurse" in options.values("-d")
    if not asked and "grep" in command.program:
        seen.read(paths)
    elif paths or not command.fed or "grep" in command.program:
        read_folders(seen, paths, options.values("--include", "-g", "--glob"))


def read_folders(seen: Footprint, paths: list[str], globs: list[str]) -> None:
    """A recursive search of `paths`, else of the working directory. `globs` may narrow it to some file names."""
    globs = [glob.removeprefix("**/") for glob in globs]
    if not globs or any(re.search(r"[!{/]", glob) for glob in globs):
        seen.read(paths or ["."], tree=True, sure=bool(paths))
        return
    seen.read(path for path in paths if path != ".")
    seen.read([f"{path}/{ANY_DEPTH}/{as_glob(glob)}" for path in paths or ["."] for glob in globs], sure=False)


def _sed(command: Command, seen: Footprint) -> None:
    # A backup suffix is joined to -i, except that BSD's empty one stands alone.
    words = [re.sub(r"^(-[nErsuz]*i).+", r"\1", word) for word in command.words[1:] if word]
    options = Options(words, names("-e -f -l --expression --file"))
    scripts, files = options.values("-e", "--expression"), options.operands
    if options.has("-f", "--file"):
        seen.read(options.values("-f", "--file"))
        seen.lose_sight("opaque-script", "reads", "writes")
    elif not scripts:
        scripts, files = files[:1], files[1:]
    seen.read(files)
    seen.write(files if options.has("-i", "--in-place") else ())
    for script in scripts:
        bare = _SED_SUBSTITUTION.sub("s///", script)
        for letter, path in _SED_FILE.findall(bare):
            (seen.read if letter in "rR" else seen.write)([path])
        if _SED_RUNS.search(bare):
            seen.lose_sight("opaque-script")


def _awk(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], names("-F -v -f -i"))
    files = options.operands if options.has("-f") else options.operands[1:]
    files = [file for file in files if not re.match(r"\w+=", file)]
    seen.read(files + options.values("-f"))
    seen.write(files if "inplace" in options.values("-i") else ())
    if options.has("-f") or any(map(_AWK_ESCAPES.search, options.operands[:1])):
        seen.lose_sight("opaque-script")


def _query(command: Command, seen: Footprint) -> None:
    words: list[str] = []
    rest = iter(command.words[1:])
    for word in rest:
        if word in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            _, value = next(rest, ""), next(rest, "")
            seen.read([value] if word.endswith("file") else ())
        elif word not in ("e", "eval"):
            words.append(word)
    options = Options(words, names("-f --from-file --indent -o -p"))
    programs = options.values("-f", "--from-file")
    files = options.operands if programs else options.operands[1:]
    seen.read(programs + files)
    seen.write(files if options.has("-i", "--inplace", "--in-place") else ())


def _dd(command: Command, seen: Footprint) -> None:
    seen.read(word[3:] for word in command.words if word.startswith("if="))
    seen.write(word[3:] for word in command.words if word.startswith("of="))


def _find(command: Command, seen: Footprint) -> None:
    words = command.words
    if "-delete" in words:
        seen.write(f"{root}/{HOLE}" for root in find_roots(command))
    seen.write(after for word, after in pairwise(words) if word.startswith(("-fprint", "-fls")))
    seen.read(after for word, after in pairwise(words) if word == "-files0-from")


def _temporary(command: Command, seen: Footprint) -> None:
    """One in the system's own folder for them is nobody's file."""
    options = Options(command.words[1:], ("-p", "--suffix"))
    folder = "".join(options.values("-p", "--tmpdir")[-1:])
    if folder or (options.operands and not options.has("-t", "--tmpdir")):
        seen.write([posixpath.join(folder, re.sub("X{3,}", STAR, "".join(options.operands[:1]) or "tmp.XXX"))])


def _archive(command: Command, seen: Footprint) -> None:
    program, words = command.program, list(command.words[1:])
    if program == "tar" and words and is_literal(words[0]):
        words = tar_words(words)
    options = Options(words, names("-f --file -C --directory --exclude -T") if program == "tar" else ())
    archive, members = options.values("-f", "--file"), options.operands
    if program != "tar":
        archive, members = members[:1], members[1:]
    elif not options.has("--force-local"):
        seen.reach(name for name in archive if _ON_A_HOST.match(name))
        archive = [name for name in archive if not _ON_A_HOST.match(name)]
    if program == "zip" or (program == "tar" and options.has("-c", "--create", "-r", "-u")):
        folder = "".join(options.values("-C", "--directory")[-1:])
        seen.read([posixpath.join(folder, member) for member in members + [HOLE] * options.has("-T")], tree=True)
        seen.write(archive)
        seen.write([posixpath.join(folder, member) for member in members if options.has("--remove-files")], tree=True)
        return
    seen.read(archive)
    if not options.has("-t", "--list", "-l", "-O") and (program == "tar" or not options.has("-p")):
        seen.changes = True
        seen.lose_sight("opaque-program", "writes")


def _compress(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:])
    seen.read(options.operands)
    if not options.has("-c", "--stdout", "-l", "-t"):
        seen.write(options.operands)
        seen.write((posixpath.splitext(file)[0] + STAR for file in options.operands), sure=False)


def _patch(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], names("-p -i -d -o --input"))
    if options.has("--dry-run"):
        return
    seen.changes = True
    seen.read(options.values("-i", "--input"))
    files = patched_files(command.stdin or "\n".join(command.words[1:]))
    if command.program == "patch":
        files = options.operands[:1] or files
    seen.write(files)
    if not files or options.has("-d", "-o"):
        seen.lose_sight("opaque-program", "writes")


FILE_PROGRAMS: dict[str, Callable[[Command, Footprint], None]] = {
    **dict.fromkeys(_READERS, _reader),
    **dict.fromkeys(_WRITERS, _writer),
    **dict.fromkeys(_SEARCHERS, _search),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _permissions),
    **dict.fromkeys(("cp", "mv", "ln", "install"), _transfer),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("awk", "gawk", "mawk"), _awk),
    **dict.fromkeys(("jq", "yq"), _query),
    **dict.fromkeys(("tar", "zip", "unzip"), _archive),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "xz"), _compress),
    **dict.fromkeys(("patch", "apply_patch", "applypatch"), _patch),
    "dd": _dd,
    "mktemp": _temporary,
    "find": _find,
}
