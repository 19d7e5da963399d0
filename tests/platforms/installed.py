"""Uses an installed kernbox as a newcomer would: the example, the service and the playground.

It runs in a folder that has a copy of `examples`, with no program but Python's on the path.
"""

import json
import re
import shutil
import subprocess
import sys
import urllib.request

import kernbox

assert "site-packages" in kernbox.__file__ and not any(map(shutil.which, ("cargo", "rustc", "node", "cc")))


def printed(script):
    return subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=True).stdout


def fetched(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
        return response.read()


ours, numpys = re.findall(r"([\d.]+) km", printed("examples/first_kernel.py"))
assert ours == numpys
assert re.search(r"worst fall: [\d.]+%\nstopped", printed("examples/service/analyse_prices.py"))

command = ["kernbox", "playground", "--no-browser", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as playground:
    try:
        url = re.search(r"http://\S+", playground.stdout.readline())[0]
        assets = re.findall(r'"\./(assets/[^"]+)"', fetched(url).decode())
        assert any(name.endswith(".js") for name in assets) and all(fetched(url + name) for name in assets)
        call = {
            "source": "def f(a):\n    return str(a * 7)\n",
            "function": "f",
            "arguments": [{"name": "a", "expression": "6"}],
        }
        assert json.loads(fetched(f"{url}v1/playground/run", call))["value"]["result"]["text"] == "42"
    finally:
        playground.terminate()
