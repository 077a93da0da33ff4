import json

import pytest
from formats.claude_lines import assistant, said, user
from reading import write

USAGE = {"input_tokens": 10**6, "cache_read_input_tokens": 2 * 10**6, "output_tokens": 10**5}


def cost(cli, tmp_path, prices, model="acme-7", *flags):
    write(tmp_path / "runs/a.jsonl", user("Hi."), assistant("m", said("Hi."), usage=USAGE, model=model))
    (config := tmp_path / "config.json").write_text(json.dumps({"prices": prices}))
    return cli("stats", tmp_path / "runs", "--config", config, "--json", *flags)


@pytest.mark.parametrize(
    ("prices", "model", "dollars"),
    [
        ({"acme-*": {"input": 2, "output": 10, "cacheRead": 0.5}}, "acme-7", 4),
        ({"acme-*": {"input": 2, "output": 10}}, "acme-7", 7),
        ({"acme-*": {"input": 2, "output": 10, "cacheRead": 0}}, "Gateway/ACME-7", 3),
        ({"*": {"input": 9, "output": 9}, "acme-7": {"input": 1, "output": 0}}, "acme-7", 3),
        ({"claude-*": {"input": 0, "output": 0}}, "claude-sonnet-4-5", 0),
        ({"other-*": {"input": 1, "output": 1}}, "acme-7", None),
    ],
)
def test_own_prices_win(cli, tmp_path, prices, model, dollars):
    assert cost(cli, tmp_path, prices, model).json["totals"]["estimatedCostUsd"] == dollars


@pytest.mark.parametrize(
    ("price", "said"),
    [({"input": 1}, "output"), ({"input": -1, "output": 1}, "input"), ({"input": "$2", "output": 1}, "input")],
)
def test_a_bad_price_is_named(cli, tmp_path, price, said):
    done = cost(cli, tmp_path, {"acme-*": price})
    assert done.code == 1
    assert f"prices.acme-*.{said}" in done.err
