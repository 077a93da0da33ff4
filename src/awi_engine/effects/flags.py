"""The flags of the programs that we describe: which name a file, a host or a command, and which are harmless.

Any other flag that has an operand may do anything.
"""

import string
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from awi_engine.core.patterns import lazy
from awi_engine.effects.words import by_name, names

Role = Literal["reads", "writes", "runs", "reaches", "unknown"]
_ROLES: dict[str, Role | None] = {"<": "reads", ">": "writes", "!": "runs", "@": "reaches", "?": "unknown", "=": None}

# `-abc` are letters that take no value. A flag that takes one ends in its role, or in `=` if the value is harmless or
# the program's own description accounts for it.
_LETTERS = f"-{string.digits}{string.ascii_letters}"
_GIT = f"{_LETTERS} --output= --pathspec-from-file?"
_DIFF = f"{_GIT} -O< -S= -G= -L= -U= -I= -n= --ext-diff?"
_REMOTE = f"{_GIT} -o= -b= -j= --upload-pack! --receive-pack! --exec! --repo@"
_SSH = "-346AaCfGgKkMNnqrsTtVvXxYy -B= -b= -c= -e= -l= -m= -O= -o= -p= -P= -Q= -J= -D= -L= -R= -W= -i< -F< -E>"
_ROWS = by_name(
    {
        "date": "-uRjnI -d= -s= -v= -f< -r= --file< --date= --set= --iso-8601 --rfc-3339 --utc",
        "du": "-0abcDhHkLlmPsSx -B= -d= -t= -X< --files0-from< --exclude-from< --apparent-size --summarize",
        "wc": "-clLmw --files0-from< --words --chars",
        "tree": "-adlfxRqNQpugshDFvtcUriASnCXJ -L= -P= -I= -H= -T= -o> --gitfile< --dirsfirst --gitignore --noreport "
        "--du --charset --filelimit --matchdirs",
        "hostname": "-aAdfiIsyb -F< --file<",
        "pgrep pkill": "-0123456789acfilnovwxe -d= -g= -G= -P= -s= -t= -u= -U= -F< --pidfile< --signal --full",
        "man": "-afkKw -S= -s= -M= -P! -l< -C< --pager!",
        "hash": "-rdtl -p?",
        "file": "-bhikLNnprsSz0E -e= -F= -f< -m< --files-from< --magic-file< --mime --mime-type --mime-encoding",
        "less more": "-aBcCdeEfFgGiIJKLmMnNqQrRsSuUwWX -p= -P= -x= -z= -o> -O> -k< -T< --log-file>",
        "bat": "-AnpP -l= -r= -H= -m= --pager! --language --line-range --style --plain --paging --theme",
        "hexdump": "-bcCdovx -e= -n= -s= -f<",
        "md5sum sha1sum sha256sum sha512sum shasum cksum": "-btzw -a= -c? --check? --tag",
        "diff": "-0123456789abBcdeEilnNpqrsStTuwyZ -U= -C= -x= -I= -F= -W= -L= -X< --exclude-from< --from-file< "
        "--to-file< --label --side-by-side --suppress-common-lines --strip-trailing-cr --new-file",
        "sort": "-bcCdfghiMmnRrsuVz -k= -t= -o= -S= -T= --output= --files0-from< --random-source< --compress-program! "
        "--key --field-separator --numeric-sort --unique --stable --version-sort --human-numeric-sort",
        "shuf shred": "-erzfuvx -i= -n= -s= -o= --output= --random-source< --head-count --remove",
        "base64": "-dD -w= -b= -o= -i< --output= --input< --decode --wrap",
        "grep egrep fgrep zgrep": "-0123456789abcEFGHhIiLlnoPqRrsTUvwxyZz -e= -f= -m= -A= -B= -C= -d= -D= --file= "
        "--exclude-from< --exclude-dir --binary-files --dereference-recursive --label",
        "rg ag ack": "-0.abcFHhIiLlNnoPpqSsUuvwxz -e= -f= -m= -A= -B= -C= -g= -t= -T= -r= -j= -M= -E= -d= -G= --file= "
        "--pre! --hostname-bin! --ignore-file< --files --type-not --type-add --iglob --smart-case --multiline --pcre2 "
        "--multiline-dotall --heading --column --vimgrep --max-columns --max-filesize --count-matches --trim --stats",
        "fd": "-01aFgHIiLlpqsu -d= -e= -E= -t= -S= -c= -j= -o= -x= -X= --exec= --exec-batch= --ignore-file< "
        "--extension --full-path --absolute-path --changed-within",
        "install": "-bcCdDpsTv -m= -o= -g= -t= -S= --target-directory= --strip-program! --directory --owner --group",
        "awk gawk mawk": "-F= -v= -f= -i= --field-separator --assign --posix",
        "jq yq": "-0aCcejMnPRrSsi -f= -o= -p= -I= --from-file= --arg --argjson --args --slurpfile --rawfile --indent "
        "--raw-output --raw-input --compact-output --slurp --null-input --sort-keys --tab --exit-status --inplace",
        "tar": "-aAcdhjJklmOpPrStuvwxzZ -f= -C= -b= -H= -T< -X< -g> -I! -F! --file= --directory= --files-from< "
        "--exclude-from< --listed-incremental> --index-file> --to-command! --use-compress-program! --rsh-command! "
        "--checkpoint-action! --info-script! --create --extract --gzip --zstd --xz --bzip2 --strip-components "
        "--wildcards --exclude-vcs --remove-files --force-local --owner --group --mtime",
        "zip": "-0123456789DejqrSuvXy -x= -i= -P= -O> --out> -m? -@? -T? --recurse-paths",
        "unzip": "-ajlnopqtuvZ -d= -x= -P=",
        "patch": "-bcEflNRstuv -p= -i= -d= -o= -F= -r> --input= --reject-file> --forward --batch --strip --fuzz",
        "curl": "-#0123469aBfgGiIjJkLlnNOpqRsSvVZ -A= -b= -c= -C= -d= -D= -e= -F= -H= -K= -m= -o= -r= -T= -u= -U= -w= "
        "-x= -X= -y= -Y= -z= -E< --cert< --key< --cacert< --netrc-file< --etag-compare< --etag-save> --trace> "
        "--trace-ascii> --stderr> --libcurl> --preproxy@ --socks4@ --socks5@ --socks5-hostname@ --doh-url@ --url= "
        "--data= --data-binary= --data-ascii= --data-urlencode= --data-raw= --form= --form-string= --output= --proxy= "
        "--output-dir= --upload-file= --cookie= --cookie-jar= --dump-header= --config= --resolve= --connect-to= "
        "--request --user --user-agent --referer --max-time --connect-timeout --write-out --retry --retry-delay "
        "--retry-max-time --retry-connrefused --retry-all-errors --max-redirs --limit-rate --proto --noproxy --range "
        "--oauth2-bearer --location --fail --fail-with-body --show-error --insecure --compressed --head --get "
        "--remote-name --create-dirs --globoff --http1.1 --http2 --tlsv1.2 --progress-bar",
        "wget": "-46bcdEHkmnNpqrSvx -O= -o= -P= -i= -U= -T= -t= -w= -l= -A= -R= -a> -e? --append-output> "
        "--load-cookies< --save-cookies> --ca-certificate< --certificate< --private-key< --output-document= "
        "--output-file= --directory-prefix= --input-file= --post-file= --body-file= --post-data --body-data --method "
        "--user-agent --tries --wait --level --user --password --spider --mirror --show-progress --server-response",
        "ssh sftp": _SSH,
        "scp": "-346ABCOpqRrTv -c= -l= -o= -P= -J@ -i< -F< -S!",
        "rsync": "-aAcCdDEghHiklLmnoOpPqrRStuvWxXz -f= -e! --rsh! --files-from< --exclude-from< --include-from< "
        "--password-file< --log-file> --archive --compress --checksum --delete-after --info --chmod --chown --partial",
        "nc ncat netcat": "-46dklnNuvz -i= -p= -q= -s= -w= -W= -x@ -c! -e! -o> --exec! --sh-exec!",
        "dig": "-46mru -b= -c= -p= -q= -t= -x= -f< -k<",
        "gh glab": "-acdeiqsvwh -A= -b= -B= -f= -F= -H= -l= -L= -R= -S= -t= -X= --body-file= --input= --repo --body "
        "--title --method --jq --template --state --limit --base --head --label --assignee --search --paginate --field "
        "--raw-field --comments --log --log-failed --job --workflow --draft --web --watch --squash --fill",
        # Wrappers: what follows their own flags is another command.
        "time": "-aplqv -f= -o> --output>",
        "strace ltrace": "-cCfrtTvxy -e= -p= -s= -o> --output>",
        "xargs": "-0prtxoi -a< -d= -E= -I= -J= -L= -n= -P= -s= --arg-file< --max-args --max-procs --max-lines",
        "git": "-pPv -C= -c= --git-dir= --work-tree? --exec-path? --config-env? --bare --literal-pathspecs",
        "git-diff git-log git-show git-diff-tree git-range-diff git-rev-list git-shortlog git-stash": _DIFF,
        "git-format-patch": f"{_DIFF} -o= --output-directory>",
        "git-blame git-annotate": f"{_GIT} -L= -S< --contents< --ignore-revs-file<",
        "git-grep": f"{_GIT} -e= -A= -B= -C= -m= -f< -O? --untracked",
        "git-ls-files": f"{_GIT} -x= -X< --exclude-from< --others --exclude-standard --error-unmatch --modified",
        "git-commit": f"{_GIT} -m= -c= -C= -F< --file< -t< --template<",
        "git-tag git-merge git-notes": f"{_GIT} -m= -s= -X= -F< --file<",
        "git-config": f"{_GIT} -f= --file= --global --local --system --unset --add --get --get-all --get-regexp "
        "--show-origin --bool --replace-all",
        "git-archive": f"{_GIT} -o= --remote@ --exec! --add-file<",
        "git-clone": f"{_REMOTE} -u! -c? --bare --mirror --single-branch --sparse",
        "git-fetch git-pull git-push git-ls-remote": _REMOTE,
        "git-rebase": f"{_GIT} -x= -s= -X= --exec= --onto --autosquash --autostash --root",
        "git-*": f"{_GIT} -m= -b= -B=",
        # None of their short flags names a file that their description does not account for.
        "ls stat df ps cat tac rev head tail cut paste nl od xxd cmp comm column fold fmt expand join uniq strings "
        "zcat rm rmdir unlink tee touch mkdir truncate chmod chown chgrp cp mv ln sed gsed gzip gunzip bzip2 xz": (
            f"{_LETTERS} --almost-all --archive --backup --classify --complement --characters --decompress --append "
            "--dereference --directory --expression --fields --file --group-directories-first --in-place --number "
            "--output-delimiter --preserve --preserve-root --one-file-system --printf --reference --reflink --size "
            "--regexp-extended --stdout --symbolic --target-directory --time --time-style --unique --repeated --posix"
        ),
    }
)
# These mean nothing that touches a file, a host or a command, in whichever of the programs above has them.
_HARMLESS = names(
    "abbrev abbrev-commit abbrev-ref abort after after-context all allow-empty amend author before before-context "
    "binary branch branches brief bytes cached check color color-words contains context continue count date decorate "
    "delete delimiter depth detach diff-filter dry-run exclude exit-code extended-regexp ff ff-only "
    "files-with-matches files-without-match filter find-renames first-parent fixed-strings fixup follow force "
    "force-with-lease format full-history git-common-dir git-dir git-path glob graph grep hard header heads help "
    "hidden human-readable ignore-all-space ignore-case ignore-space-change ignored include include-untracked init "
    "interactive invert-match is-ancestor is-inside-work-tree json keep left-right line-buffered line-number "
    "line-regexp lines list max-count max-depth merge merged merges message mixed mode name-only name-status null "
    "numstat oneline only-matching orphan ours parents patch perl-regexp points-at porcelain prefix pretty progress "
    "prune quiet raw rebase recurse-submodules recursive regexp relative remotes replace reverse set-upstream "
    "set-upstream-to short shortstat show-current show-toplevel signoff silent since skip soft sort source staged "
    "stat summary symbolic-full-name tags text theirs timeout track type unified until untracked-files update verbose "
    "verify version with-filename word-diff word-regexp worktree"
)
_NUMBER = lazy(r"[-+]?\d+[a-zA-Z%]?")


def flag_operands(program: str, arguments: Sequence[str], *, leading: bool = False) -> Iterator[tuple[Role, str]]:
    """The values of the flags that matter. With `leading`, flags end at the first operand."""
    known = _flags(program if program in _ROWS or not program.startswith("git-") else "git-*")
    words = list(arguments) if known else []
    at = 0
    while at < len(words) and words[at] != "--":
        word, at = words[at], at + 1
        if word == "-" or not word.startswith("-"):
            if leading:
                return
            continue
        flag, attached = _last_flag(word, known)
        value = attached if attached is not None else "".join(words[at : at + 1])
        if (mark := known.get(flag)) is None:
            harmless = flag.startswith("--no-") or (flag.startswith("--") and flag[2:] in _HARMLESS)
            harmless |= not flag.startswith("--") and not flag[1].isalpha()  # a value, as in `cut -d,`
            if not harmless and value and not _NUMBER.fullmatch(value) and (attached or not value.startswith("-")):
                yield "unknown", value
        elif mark:
            at += attached is None
            if role := _ROLES[mark]:
                yield role, value


def _last_flag(word: str, known: dict[str, str]) -> tuple[str, str | None]:
    """Of a cluster such as `-la`, the first letter that is unknown or takes a value, and the text that follows it."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag, value if equals else None
    place = next((at for at in range(1, len(word)) if known.get("-" + word[at]) != ""), len(word) - 1)
    return "-" + word[place], word[place + 1 :] or None


@cache
def _flags(program: str) -> dict[str, str]:
    """Each with its mark; an empty one if it takes no value."""
    row = _ROWS.get(program, frozenset())
    plain = [word for word in row if word[-1] not in _ROLES]
    flags = {"-" + letter: "" for word in plain if not word.startswith("--") for letter in word[1:]}
    flags |= {word: "" for word in plain if word.startswith("--")}
    return flags | {word[:-1]: word[-1] for word in row if word[-1] in _ROLES}
