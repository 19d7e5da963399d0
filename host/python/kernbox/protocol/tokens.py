"""The secret by which a tenant is known. The service keeps only its digest."""

import hashlib
import secrets


def new() -> str:
    return secrets.token_hex(24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
