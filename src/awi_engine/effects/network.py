"""What the programs that talk to other machines do."""

import re
from collections.abc import Callable

from awi_engine.effects.footprint import Footprint
from awi_engine.effects.syntax import Command
from awi_engine.effects.words import HOLE, Options, join_path, names
from awi_engine.effects.wrappers import SSH_VALUED

_CURL_DATA = names("-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header")
_CURL_VALUED = _CURL_DATA | names(
    "-o --output --output-dir -T --upload-file -X --request -u --user -A --user-agent -e --referer -b --cookie -c "
    "--cookie-jar -D --dump-header -K --config -m --max-time --connect-timeout -w --write-out -x --proxy --url "
    "--retry --retry-delay --retry-max-time --data-raw --form-string --cacert -E --cert --key --resolve -r --range "
    "-C --continue-at --max-redirs --limit-rate --unix-socket --proto --noproxy --oauth2-bearer --connect-to"
)
_WGET_VALUED = names(
    "-O --output-document -o --output-file -P --directory-prefix -i --input-file --post-file --body-file --post-data "
    "--body-data --method --header -U --user-agent -T --timeout -t --tries -w --wait -l --level -e --user --password"
)
_COPY_VALUED = {
    "scp": names("-c -F -i -J -l -o -P -S"),
    "rsync": names("-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --port"),
}
_CHANGING_METHODS = names("POST PUT PATCH DELETE")
_REMOTE = re.compile(r"[^/]+:")


def _download_name(url: str) -> str:
    return url.partition("://")[2].partition("?")[0].partition("/")[2].rpartition("/")[2] or "index.html"


def _addresses(operands: list[str]) -> list[str]:
    """Beside a plain address, a bare word or number is the value of a flag that we do not know."""
    return [word for word in operands if word == "localhost" or not re.fullmatch(r"[\w-]+", word)] or operands


def _curl(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], _CURL_VALUED)
    urls = _addresses(options.operands + options.values("--url"))
    seen.reach(urls + options.values("-x", "--proxy"))
    sent = [re.match(r"(?:[\w-]+=?)?[@<]([^;]+)", value) for value in options.values(*_CURL_DATA)]
    seen.read([found[1] for found in sent if found] + options.values("-T", "--upload-file", "-K", "--config"))
    seen.read(value for value in options.values("-b", "--cookie") if "=" not in value)
    if options.has("-K", "--config", "--resolve", "--connect-to"):
        seen.lose_sight("opaque-program", "network")
    seen.cwd = join_path(seen.cwd, "".join(options.values("--output-dir")[-1:]))
    seen.write(options.values("-o", "--output", "-D", "--dump-header", "-c", "--cookie-jar"))
    seen.write(map(_download_name, urls) if options.has("-O", "--remote-name") else ())
    seen.changes |= not _CHANGING_METHODS.isdisjoint(options.values("-X", "--request"))


def _wget(command: Command, seen: Footprint) -> None:
    options = Options(command.words[1:], _WGET_VALUED)
    urls = _addresses(options.operands)
    seen.reach(urls + [HOLE] * options.has("-i", "--input-file"))
    seen.read(options.values("--post-file", "--body-file", "-i", "--input-file"))
    seen.write(options.values("-o", "--output-file"))
    if output := options.values("-O", "--output-document"):
        seen.write(output)
    elif not options.has("--spider"):
        seen.cwd = join_path(seen.cwd, "".join(options.values("-P", "--directory-prefix")[-1:]))
        many = options.has("-r", "--recursive", "-m", "--mirror", "-i", "--input-file")
        seen.write([f"./{HOLE}"] if many else map(_download_name, urls))


def _copy(command: Command, seen: Footprint) -> None:
    operands = Options(command.words[1:], _COPY_VALUED[command.program]).operands
    seen.reach(word for word in operands if _REMOTE.match(word))
    if any(word.startswith(HOLE) for word in operands):
        seen.lose_sight("command-unresolvable", "network")
    seen.read((word for word in operands[:-1] if not _REMOTE.match(word)), tree=True)
    if len(operands) > 1:
        seen.changes = True
        seen.write((word for word in operands[-1:] if not _REMOTE.match(word)), tree=True)


def _connect(command: Command, seen: Footprint) -> None:
    valued = SSH_VALUED | {"-P"} if command.program in ("ssh", "sftp") else names("-c -i -p -q -s -t -w -W -x")
    options = Options(command.words[1:], valued)
    if command.program in ("nc", "ncat", "netcat") and options.has("-l"):
        seen.lose_sight("opaque-program", "network")
        return
    seen.reach(options.operands[:1] + options.values("-J"))
    if command.program in ("sftp", "ftp"):
        seen.lose_sight("opaque-program", "reads", "writes")


def _httpie(command: Command, seen: Footprint) -> None:
    operands = [word for word in Options(command.words[1:], ("-a", "-o")).operands if not word.isupper()]
    seen.reach("localhost" if word.startswith(":") else word for word in operands[:1])
    seen.lose_sight("opaque-program", "reads", "writes")


def _forge(command: Command, seen: Footprint) -> None:
    options = Options(
        command.words[1:], names("-R --repo --body-file --input -X --method -b --body -t --title -F --field")
    )
    if not options.operands or options.has("--help"):
        return
    seen.reach([HOLE])
    action = set(options.operands[1:2])
    seen.read(options.values("--body-file", "--input"))
    fields = options.values("-F", "--field")  # to `api` a field, which may name a file; elsewhere the body's file
    seen.read([each.partition("=@")[2] for each in fields] if options.operands[0] == "api" else fields)
    seen.changes |= bool(action & names("create edit merge close reopen comment delete review ready rerun checkout"))
    seen.changes |= not _CHANGING_METHODS.isdisjoint(options.values("-X", "--method"))
    if not action & names("view list status checks diff watch"):
        seen.lose_sight("opaque-program", "reads", "writes")


NETWORK_PROGRAMS: dict[str, Callable[[Command, Footprint], None]] = {
    "curl": _curl,
    "wget": _wget,
    **dict.fromkeys(_COPY_VALUED, _copy),
    **dict.fromkeys(names("ssh sftp ftp telnet nc ncat netcat ping dig nslookup host whois traceroute"), _connect),
    **dict.fromkeys(("http", "https", "xh"), _httpie),
    **dict.fromkeys(("gh", "glab"), _forge),
}
