"""What the service tells its operator: Prometheus metrics, and a log line for each call."""

from __future__ import annotations

import json
import logging
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from kernbox.protocol import wire
from kernbox.service.channel import Outcome
from kernbox.service.refusal import Refusal
from kernbox.service.tenants import Tenant

call_log = logging.getLogger("kernbox.service.calls")

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


@dataclass
class Call:
    """What is known of one request, filled in as it proceeds."""

    tenant: Tenant
    task: str
    function: str | None = None
    media_type: str = wire.JSON
    job_id: str | None = None
    source_sha256: str | None = None
    # What proxies log for a client that left before the reply.
    status: int = 499
    outcome: Outcome = Outcome.CANCELLED
    worker: int | None = None
    run_seconds: float = 0.0
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    request_bytes: int = 0
    reply_bytes: int = 0
    printed_bytes: int = 0
    """Of output that has left before the reply."""
    datasets: tuple[str, ...] = ()
    start: float = field(default_factory=time.monotonic)

    @property
    def is_job(self) -> bool:
        return self.task == "job"

    def note_refusal(self, refusal: Refusal) -> None:
        self.status, self.outcome = refusal.status, Outcome.FAULT if refusal.status >= 500 else Outcome.REFUSED


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"kernbox_{name}", text, labels, registry=registry)

        def gauge(name: str, text: str) -> Gauge:
            return Gauge(f"kernbox_{name}", text, registry=registry)

        self._calls = counter("calls", "Requests, by how they ended", "tenant", "job", "status", "outcome")
        self._run_seconds = counter("run_seconds", "Time for which workers were held", "tenant")
        self._cpu_seconds = counter("cpu_seconds", "Processor time that workers used", "tenant")
        self._bytes = counter("transferred_bytes", "Sizes of bodies", "tenant", "direction")
        self._latency = Histogram(
            "kernbox_call_seconds", "Time from arrival to reply", ["tenant"], buckets=_BUCKETS, registry=registry
        )
        self.unauthenticated = counter("unauthenticated", "Requests whose token was missing or refused")
        self.reloads = counter("reloads", "Times that the configuration was read again", "outcome")
        self.workers_started = counter("workers_started", "Workers forked")
        self.workers_stopped = counter("workers_stopped", "Workers that ended", "reason")
        self.workers = gauge("workers", "Worker processes, busy or idle")
        self.running = gauge("running_calls", "Calls in a worker")
        self.running_jobs = gauge("running_jobs", "Jobs in a worker")
        self.queued = gauge("queued_calls", "Calls that are waiting or in transfer")

    def record(self, call: Call) -> None:
        seconds = time.monotonic() - call.start
        label, outcome = call.tenant.label, call.outcome.name.lower()
        self._calls.labels(label, call.task, call.status, outcome).inc()
        self._run_seconds.labels(label).inc(call.run_seconds)
        self._cpu_seconds.labels(label).inc(call.cpu_seconds)
        self._bytes.labels(label, "in").inc(call.request_bytes)
        self._bytes.labels(label, "out").inc(call.reply_bytes)
        if not call.is_job:
            self._latency.labels(label).observe(seconds)
        # As JSON in ASCII, no name that a tenant chooses can break the line or reach a terminal as a control code.
        line = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "tenant": call.tenant.name,
            "job": call.task,
            "job_id": call.job_id,
            "source_sha256": call.source_sha256,
            "function": call.function and call.function[:100],
            "datasets": call.datasets,
            "status": call.status,
            "outcome": outcome,
            "seconds": round(seconds, 6),
            "run_seconds": round(call.run_seconds, 6),
            "cpu_seconds": round(call.cpu_seconds, 6),
            "memory_bytes": call.memory_bytes,
            "request_bytes": call.request_bytes,
            "reply_bytes": call.reply_bytes,
            "worker": call.worker,
        }
        call_log.info("%s", json.dumps(line))
