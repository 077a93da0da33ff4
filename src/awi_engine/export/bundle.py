"""Writes an evidence bundle, and checks one. `sources/bundle.py` has the format."""

import io
import zipfile
from collections import Counter

from msgspec import to_builtins

from awi_engine.export.shapes import FileValue, VerifyValue
from awi_engine.privacy.names import safe_name
from awi_engine.results.as_json import json_text
from awi_engine.sources.bundle import FORMAT, MANIFEST, VERSION, Manifest, listed, opened_bundle
from awi_engine.sources.inputs import Input, unreadable

_REGULAR_PRIVATE_FILE = 0o100600


def zipped(files: dict[str, bytes], generator: str) -> bytes:
    """It holds no clock, so the same input gives the same bytes."""
    manifest = Manifest(FORMAT, VERSION, generator, [listed(path, data) for path, data in files.items()])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in {MANIFEST: json_text(to_builtins(manifest)).encode(), **files}.items():
            member = zipfile.ZipInfo(path)
            member.create_system, member.external_attr = 3, _REGULAR_PRIVATE_FILE << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def verify(source: Input) -> VerifyValue:
    try:
        stream = open(source.path, "rb") if source.data is None else io.BytesIO(source.data)  # noqa: SIM115
    except OSError as error:
        raise unreadable(source.path, error) from None
    with stream, opened_bundle(stream, source.path) as bundle:
        # Of two members with one name, programs differ on which they unpack: the second is extra.
        unlisted = Counter(bundle.archive.namelist())
        unlisted[MANIFEST] -= 1
        files: list[FileValue] = []
        for file in bundle.manifest.files:
            if not unlisted[file.path]:
                files.append(FileValue(safe_name(file.path), "missing"))
            else:
                unlisted[file.path] -= 1
                files.append(FileValue(safe_name(file.path), "changed" if bundle.read(file) is None else "intact"))
        files += [FileValue(safe_name(path), "extra") for path in sorted(+unlisted)]
    intact = all(file.status == "intact" for file in files)
    return VerifyValue(1, intact, bundle.digest, files)
