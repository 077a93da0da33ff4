"""Runs that are not one JSON file, described in JSON so that they can be mutated like one."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path


def unpack(layout: dict, folder: Path) -> Path:
    """Writes each file of `layout`, and returns the first.

    A `.jsonl` is given as its lines, a database as its tables' rows, an `.eval` as its members, any other as JSON.
    """
    for name, content in layout.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".db", ".sqlite"):
            with closing(sqlite3.connect(path)) as connection, connection:
                insert(connection, content)
        elif path.suffix == ".eval":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, value in content.items():
                    archive.writestr(member, json.dumps(value))
        elif path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(line) + "\n" for line in content))
        else:
            path.write_text(json.dumps(content))
    return folder / next(iter(layout))


def insert(connection: sqlite3.Connection, tables: dict) -> None:
    for table, rows in tables.items():
        columns = [f'"{name}"' for name in dict.fromkeys(name for row in rows for name in row)]
        connection.execute(f'CREATE TABLE IF NOT EXISTS "{table}" ({", ".join(columns)})')
        for row in rows:
            names = ", ".join(f'"{name}"' for name in row)
            values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
            connection.execute(f'INSERT INTO "{table}" ({names}) VALUES ({", ".join("?" * len(row))})', values)
