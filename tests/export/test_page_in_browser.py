import json
import os
import re
import shutil
import subprocess

import pytest

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
MARKUP = "</script><img src=x onerror=\"document.title='ran'\">"


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_a_link_opens_on_its_call_and_only_the_rows_in_sight_are_drawn(cli, tmp_path):
    operations = [{"id": f"{n:04}", "type": "tool", "name": MARKUP, "arguments": {"n": n}} for n in range(3000)]
    (tmp_path / "run.json").write_text(json.dumps({"version": 1, "traceId": "run", "operations": operations}))
    cli("export", tmp_path / "run.json", "--to", "html", "--output", tmp_path / "run.html")
    flags = ["--headless", "--disable-sync", *QUIET.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it does not start as root otherwise
    address = (tmp_path / "run.html").as_uri() + "#trace-1:op-2500"
    done = subprocess.run([BROWSER, *flags, address], capture_output=True, encoding="utf-8", timeout=120, check=True)

    drawn = done.stdout.partition('<script id="data"')[0]
    assert "<h2>op-2500 · tool · &lt;/script&gt;&lt;img" in drawn
    assert "<img" not in drawn
    rows = re.findall(r'id="row-(op-\d+)"', drawn)
    assert "op-2500" in rows
    assert len(rows) < 100
