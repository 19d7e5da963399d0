"""The command and its HTTP side, without a browser."""

import io
import socket
import subprocess

import httpx
import numpy as np
import pytest
from playground_support import KERNBOX, playground

from kernbox import cli
from kernbox.playground.arguments import read_npy

CALL = {"source": "def f(x):\n    return x\n", "function": "f", "arguments": [{"name": "x", "expression": "1"}]}


def send(method, url, **options):
    return httpx.request(method, url, timeout=60, trust_env=False, **options)


def test_the_page_has_a_strict_policy_with_a_fresh_nonce(url):
    first, second = send("GET", url), send("GET", url)
    policy = first.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "require-trusted-types-for 'script'" in policy
    assert "'unsafe-inline'" not in policy and "'unsafe-eval'" not in policy
    assert policy != second.headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers, status",
    [
        ({}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_host_names_and_origins_are_refused(url, headers, status):
    assert send("GET", url, headers=headers).status_code == status
    assert send("POST", f"{url}v1/playground/run", json=CALL, headers=headers).status_code == status


def test_an_operator_can_publish_it_under_a_name_with_limits(tmp_path):
    config = tmp_path / "public.toml"
    config.write_text('[anonymous]\nmax_request = "2KiB"\n')
    with playground("--config", config, "--allow-host", "play.example") as url:
        headers = {"Host": "play.example", "Origin": "https://play.example"}
        post = lambda call: send("POST", f"{url}v1/playground/run", json=call, headers=headers)
        assert post(CALL).json()["value"]["result"]["label"] == "int"
        assert post(CALL | {"source": "#" * 3000}).status_code == 413
        assert send("GET", url, headers={"Host": "other.example"}).status_code == 403


def test_keyword_only_and_default_parameters(url):
    arguments = [{"name": "a", "expression": "1"}, {"name": "b"}, {"name": "c", "expression": "'z'"}]
    call = CALL | {"source": "def f(a, b=2, *, c):\n    return f'{a}{b}{c}'\n", "arguments": arguments}
    assert send("POST", f"{url}v1/playground/run", json=call).json()["value"]["result"]["text"] == "12z"
    arguments[1]["expression"] = "3"
    assert send("POST", f"{url}v1/playground/run", json=call).json()["value"]["result"]["text"] == "13z"


def run_with(url, source, **expressions):
    arguments = [{"name": name, "expression": expression} for name, expression in expressions.items()]
    return send("POST", f"{url}v1/playground/run", json=CALL | {"source": source, "arguments": arguments}).json()[
        "value"
    ]


def test_parameters_with_the_same_expression_share_nothing(url):
    for expression in ("np.zeros(5)", "[0.0] * 5", "np.random.rand(5)"):
        ran = run_with(url, "def f(a, b):\n    a[0] += 1\n    return str(a[0] == b[0])\n", a=expression, b=expression)
        assert (ran["result"]["text"], [one["name"] for one in ran["changed"]]) == ("False", ["a"])
    draws = dict.fromkeys("ab", "np.random.default_rng().random()")
    assert run_with(url, "def f(a, b):\n    return str(a == b)\n", **draws)["result"]["text"] == "False"


@pytest.mark.parametrize("expression", ["[0] * 1000", "{at: 0 for at in range(1000)}"])
def test_a_change_is_noticed_beyond_the_items_that_are_shown(url, expression):
    runs = [run_with(url, f"def f(a):\n    a[999] = {value}\n", a=expression) for value in (0, 1, 2)]
    assert [len(ran["changed"]) for ran in runs] == [0, 1, 1] and len({ran["digest"] for ran in runs}) == 3


def test_a_malformed_request_is_refused(url):
    assert send("POST", f"{url}v1/playground/run", json={"source": 3}).status_code == 422
    assert send("POST", f"{url}v1/playground/other", json=CALL).status_code == 422


def refusal(*options):
    ended = subprocess.run([*KERNBOX, "playground", "--no-browser", *map(str, options)], capture_output=True, text=True)
    assert ended.returncode == 1
    return ended.stderr


def test_the_command_says_why_it_cannot_start(tmp_path):
    assert "give --config" in refusal("--port", 0, "--allow-host", "play.example")
    (tmp_path / "empty.toml").write_text("")
    assert "needs an [anonymous] table" in refusal("--config", tmp_path / "empty.toml")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--port", taken.getsockname()[1])


def test_without_the_page_the_command_asks_for_node(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("kernbox.cli.playground.PAGE", tmp_path)
    assert cli.main(["playground", "--no-browser", "--port", "0"]) == 1
    assert "install Node 22.12" in capsys.readouterr().err


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "array", [np.float32(2), np.zeros((0, 3)), np.arange(6, dtype=">i2"), np.ones((3, 5)).T, np.ones(2, "i4, f8")]
)
def test_a_file_gives_its_array(array):
    np.testing.assert_array_equal(read_npy(saved(array)), array, strict=True)


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "not a .npy file"),
        (saved(np.ones(3), np.savez), "an archive"),
        (saved(np.array([None])), "Python objects"),
        (saved(np.ones(100))[:-8], "cut short"),
        (saved(np.ones(100))[:20], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_npy(data)
