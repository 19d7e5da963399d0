"""The messages of version 1 of the API. Workers check requests with them, and the OpenAPI document shows them."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from kernbox.protocol import wire

Value = Annotated[
    Any,
    Field(
        description="Plain JSON, or an object whose `type` says what it is, such as "
        '`{"type": "array", "dtype": "<f8", "shape": [1], "base64": "AAAAAAAA8D8="}`.'
    ),
]

_EXAMPLE = "def add(a, b):\n    return a + b\n"


class CompileRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"source": _EXAMPLE}]})

    source: str = Field(description="The text of a module of kernels.")
    filename: str = Field("<sandbox>", max_length=1024, description="What errors call the text.")
    first_line: int = Field(1, ge=1, lt=1 << 30, description="The number that errors give the text's first line.")

    context: dict[str, Value] | None = Field(
        None, description="What a notebook's earlier cells have left. Its form is private to kernbox's own client."
    )


class RunRequest(CompileRequest):
    """Its `source` is one statement of a notebook's cell."""

    wants: Literal["nothing", "display", "value"] = Field(
        "nothing", description="Of a statement that is an expression."
    )


class CallRequest(CompileRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"source": _EXAMPLE, "arguments": [1, 2.5]}]})

    buffers: list[Value] = Field([], description="Memory that overlapping arguments share, each as a `view` of it.")
    arguments: list[Value] = []
    keywords: dict[str, Value] = {}
    errstate: dict[Literal["divide", "over", "under", "invalid"], Literal["raise", "call", "log"]] = Field(
        {}, description="The floating-point errors that are not ignored, as for `np.errstate`."
    )


class InspectRequest(CompileRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"source": _EXAMPLE, "stage": "explain", "signature": "float64[::1], int64"}]}
    )

    stage: Literal[wire.INSPECTIONS + wire.ATTRIBUTES]  # type: ignore[valid-type]
    signature: str | list[Value] | None = Field(
        None, description="Text, or an item of a call's `signatures`. An attribute needs none."
    )


class PutRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, json_schema_extra={"examples": [{"value": 1.5}]})

    value: Value


class Frame(BaseModel):
    filename: str
    function: str
    line: int
    column: int
    width: int
    line_text: str


class Failure(BaseModel):
    """An exception of the kernel, a refusal to compile it, or a limit that it reached."""

    class_: str = Field(alias="class", examples=["builtins.IndexError", "kernbox.CompileError"])
    message: str
    frames: list[Frame] = Field(description="Outermost first.")
    hint: str | None = Field(None, description="For a CompileError, a way out.")


class Usage(BaseModel):
    seconds: float = Field(description="Time in the worker.")
    cpu_seconds: float | None = None
    run_seconds: float | None = None
    compile_seconds: float | None = None
    memory_bytes: int | None = Field(None, description="The most that the kernel held.")


class Reply(BaseModel):
    error: Failure | None = Field(None, description="Present if the work failed.")
    output: str = Field(description="What the kernel printed.")
    warnings: list[str]
    usage: Usage


class KernelInfo(BaseModel):
    name: str
    kind: str = Field(examples=["function", "ufunc", "gufunc"])
    parameters: list[str]
    doc: str | None
    nin: int | None = Field(None, description="The inputs of a ufunc or gufunc.")
    signature: str | None = Field(None, description="The layout of a gufunc.")


class CompileReply(Reply):
    kernels: list[KernelInfo] = []


class CallReply(Reply):
    result: Value = None
    written: list[Value] = Field([], description="Each array and container of the `writable` arguments, depth first.")
    signatures: list[list[Value]] = Field([], description="The argument types for which this worker has the kernel.")


class InspectReply(Reply):
    result: Value = None


class RunReply(Reply):
    result: Value = Field(None, description="How the statement has changed its `context`, and what it shows.")


class Named(BaseModel):
    name: str | None = Field(None, description="That of the dataset, unless there is an `error`.")
    error: Failure | None = None


class DatasetInfo(BaseModel):
    shape: list[int] | None = Field(description="Null for a table whose columns differ in length.")
    dtype: Value
    columns: list[str] | None = Field(description="Null unless it is a table.")
    is_own: bool


class Accepted(BaseModel):
    id: str


class JobInfo(Accepted):
    function: str
    state: Literal["waiting", "running", "ended"]
    runs: int = Field(description="How often it has been started. Its output is that of the latest run.")


class JobList(BaseModel):
    jobs: list[str] = Field(description="Their ids, oldest first.")


class TenantInfo(BaseModel):
    name: str
    limits: dict[str, int | float] = Field(description="In seconds, bytes and calls, by their configuration keys.")
    datasets: list[str] = Field(description="Those granted, and then its own.")


class Health(BaseModel):
    status: str
    version: str


class Problem(BaseModel):
    detail: str
