"""Make a token for a tenant, and the digest of it that goes in the service's configuration."""

from __future__ import annotations

import argparse

from kernbox.protocol import tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    token = tokens.new()
    print(f'token: {token}\ntoken_sha256 = "{tokens.digest(token)}"')
    return 0
