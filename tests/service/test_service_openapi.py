"""Schemathesis derives valid and invalid requests from the OpenAPI document, and checks each answer against it."""

import os
import subprocess
import sys

from support.service import token_of

# KERNBOX_FUZZ_EXAMPLES=2000 gives a long run with fresh randomness.
LONG_RUN = int(os.environ.get("KERNBOX_FUZZ_EXAMPLES", 0))


def test_the_document_is_versioned_and_shows_both_forms_of_a_message(server):
    document = server.request("GET", "/v1/openapi.json")[1]
    assert {path.split("/")[1] for path in document["paths"]} == {"healthz", "metrics", "v1"}
    assert {"/v1/compile", "/v1/submit/{function}", "/v1/jobs/{id}", "/v1/datasets/{name}"} <= set(document["paths"])
    call = document["paths"]["/v1/call/{function}"]["post"]
    for message in (call["requestBody"], call["responses"]["200"]):
        assert sorted(message["content"]) == ["application/json", "application/vnd.kernbox"]


def test_generated_requests_get_documented_answers(server, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/v1/openapi.json"]
    command += ["--header", f"Authorization: Bearer {token_of('fuzzer')}", "--max-examples", str(LONG_RUN or 6)]
    command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all", "--request-timeout", "120"]
    # The schema cannot say which tagged values are well formed, so a request that fits it may still be refused.
    command += ["--exclude-checks", "positive_data_acceptance", *([] if LONG_RUN else ["--seed", "1"])]
    # A job is accepted before its body is read.
    command += ["--exclude-operation-id", "submit"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert server.calls(job="compile", status=200) and server.calls(job="call", status=422)
    assert "Traceback" not in server.log
