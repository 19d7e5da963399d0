"""The HTTP service that runs tenants' kernels.

A request passes through three kinds of process:

- The server (`app`, `exchange`, `core`, `scheduler`, `pool`) knows the tokens and opens the `datasets`. It never parses
  the body of a request or of a reply, so a tenant can make it spend little more than the time to copy them. It keeps
  tenants' data and `jobs` in the `store`, and has a process of its own read `tables`.
- The `template` has kernbox loaded and knows no secret and no tenant. Workers are forked from it.
- A `worker` serves one tenant for its whole life, confined by `confinement`. The server does not trust it.

The messages are those of `kernbox.protocol`.
"""

__all__ = ["app", "checking", "config", "dependencies", "exchange", "metrics", "reloading", "server", "tasks"]
