"""The one exception by which any part of the service turns a request down."""

import json


class Refusal(Exception):
    """Becomes a response with this status and `{"detail": detail}`."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail

    @property
    def body(self) -> bytes:
        return json.dumps({"detail": self.detail}).encode()
