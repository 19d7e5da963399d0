"""Parquet, Arrow, CSV and npz as datasets."""

import datetime
import decimal
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kernbox as kb
from kernbox import cli
from kernbox.sandbox import Dataset
from kernbox.service.tables import File, format_of
from kernbox.service.tables.__main__ import read
from support.compare import assert_same
from support.service import Server, eventually, tenant_table

CLEAN = 'day,city,price,count\n2024-03-01,Zürich,1234.5,1200\n2024-03-02,"Ely, Cambs",,7\n2024-03-13,NA,-0.25,-3\n'
EXPECTED = {
    "day": np.array(["2024-03-01", "2024-03-02", "2024-03-13"], "M8[D]"),
    "city": np.array(["Zürich", "Ely, Cambs", "NA"]),
    "price": np.array([1234.5, np.nan, -0.25]),
    "count": np.array([1200, 7, -3]),
}
GERMAN = "day;city;price;count\n01.03.2024;Zürich;1.234,5;1.200\n02.03.2024;Ely, Cambs;;7\n13.03.2024;NA;-0,25;-3\n"


@pytest.fixture
def columns_of(tmp_path):
    """The arrays of a file, or for a column that cannot be used the reason."""

    def columns_of(data, name="table.csv", **options):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        with path.open("rb") as opened:
            found = read(opened, format_of(opened, name), File(str(path), **options), tmp_path)
        return {one["name"]: one.get("problem") or np.load(tmp_path / f"{at}.npy") for at, one in enumerate(found)}

    return columns_of


def saved(table, kind):
    file = io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, file, row_group_size=2)
    else:
        with getattr(pa.ipc, f"new_{kind}")(file, table.schema) as writer:
            writer.write_table(table, max_chunksize=2)
    return file.getvalue()


SAVED = {
    "clean": (CLEAN, {}),
    "windows": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), {}),
    "old mac": (CLEAN.replace("\n", "\r").rstrip(), {}),
    "unicode text": (CLEAN.replace(",", "\t").replace('"Ely\t Cambs"', "Ely, Cambs").encode("utf-16"), {}),
    "ansi": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "titles": (f"Sales,,,\nExported,2024-04-01,,\n,,,\n{CLEAN},,,\n\n  \n", {}),
    "short title": (f"Sales by day\n\n{CLEAN}", {}),
    "empty columns": (CLEAN.replace("\n", ",,\n"), {}),
    "padded": (CLEAN.replace(",price,", ", price ,").replace(",7", ", 7 ").replace(",,", ",#N/A,"), {}),
    "thousands": (CLEAN.replace("1234.5,1200", '"1,234.50","1,200"'), {}),
    "german": (GERMAN, {"date_format": "%d.%m.%Y"}),
    "declared": (f"sep=;\n{GERMAN}", {"date_format": "%d.%m.%Y"}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_csv_as_spreadsheets_save_it_is_the_clean_table(columns_of, name):
    assert_same(columns_of(SAVED[name][0], **SAVED[name][1]), EXPECTED)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("cp1252"), "give its `encoding`"),
        (GERMAN, "'01.03.2024' in row 1 .* `date_format`"),
        ("a;b\n1,234;1\n2,500;2\n", "'1,234' in column 'a' could be a fraction or thousands"),
        (CLEAN.replace(",7", ",#DIV/0!"), "column 'count' has '#DIV/0!' in row 2"),
        ("share\n5%\n12%\n", "'5%' in row 1 .* not a plain number"),
        (CLEAN.partition("\n")[2], "row 1 should name the columns"),
        (CLEAN + "2024-03-14,Ely\n", "Expected 4 columns, got 2"),
        ("city,n\nEly,1\nRye,2\nTotal,3\n", "at its end starts with 'Total'"),
        ("n\n9223372036854775808\n", "column 'n'.*text_columns"),
        ("\n\n", "it is empty"),
        ('n,part\n1,"nail\n2,bolt\n3,nut\n', "line 2 has a quote that is not closed"),
        ('n,part\n1,nail\n2,"bolt\n3,"nut"\n4,pin\n'.encode("utf-16"), "line 3 has a quote that is not closed"),
        ('n,"part\r1,nail\r', "line 1 has a quote that is not closed"),
        ('n,part\n1,"nail\n' + "2,a rather long bolt\n" * 500_000, "a quote that is not closed"),
        ("price\n1,5\n2\n2,25\n", "'1,5' could be one number or two; give `decimal"),
        ("part,n\nnail,1\nbolt,2\nTotal,3\nSource: stores,\n", "starts with 'Total'"),
        ("Teil;n\nNagel;1\nBolzen;2\nSumme;3\n", "starts with 'Summe'"),
        ("level\r\n1\r\n\r\n3\r\n", "an empty row could be a null"),
        ('level\n1\n""\n3\n', "an empty row could be a null"),
        ("n,share\n1,#DIV/0!\n2,#REF!\n3,5\n", "column 'share' has '#DIV/0!' in row 1"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_csv_that_could_be_misread_is_refused_with_the_cause(columns_of, data, cause):
    with pytest.raises(ValueError, match=cause):
        columns_of(data)


def test_a_quoted_cell_may_have_several_lines(columns_of):
    found = columns_of('\ufeff"part\nname",n\r\n"a ""long""\nnail",1\r\n"bolt" ,2\r\n5" pin,3\r\n')
    assert_same(found, {"part\nname": np.array(['a "long"\nnail', "bolt", '5" pin']), "n": np.array([1, 2, 3])})


def test_the_decimal_commas_of_a_single_column_part_no_cells(columns_of):
    expected = {"price": np.array([1.5, 2, -1234.25])}
    assert_same(columns_of("price\r\n1,5\r\n2\r\n-1.234,25\r\n", decimal=","), expected)
    assert_same(columns_of("Sales\nprice\n1,5\n2\n-1234,25\n\n\n", decimal=",", header_row=2), expected)
    with pytest.raises(ValueError, match="one number or two"):
        columns_of("price\n1,5\n2,5\n", header_row=1)
    assert list(columns_of("Sales\n2019,2020\n1,5\n", header_row=2)) == ["2019", "2020"]


def test_what_a_csv_leaves_open_can_be_said(columns_of):
    found = columns_of(
        "zip;2020;id;ok\n01234;1,234;1;TRUE\n90210;2,500;2;FALSE\n", decimal=",", header_row=1, text_columns=("id",)
    )
    expected = {"zip": ["01234", "90210"], "2020": [1.234, 2.5], "id": ["1", "2"], "ok": [True, False]}
    assert {name: column.tolist() for name, column in found.items()} == expected
    assert {name: len(column) for name, column in columns_of("a,b\n").items()} == {"a": 0, "b": 0}


@pytest.mark.parametrize("kind", ["parquet", "file", "stream"])
def test_a_null_is_never_a_number(columns_of, kind):
    moment = datetime.datetime(2024, 1, 2, 3, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    table = {
        "whole": pa.array([1, 2, 3], pa.uint8()),
        "gaps": pa.array([1, None, 3], pa.int32()),
        "single": pa.array([None, 0.5, 1], pa.float32()),
        "money": [decimal.Decimal("0.10"), None, decimal.Decimal("7.35")],
        "when": pa.array([moment, moment, None], pa.timestamp("ms", "Europe/Paris")),
        "label": pa.array(["a", None, "bc"]).dictionary_encode(),
        "ids": [2**60 + 1, None, 1],
        "flags": [True, None, False],
        "lists": [[1], [], [2]],
    }
    found = columns_of(saved(pa.table(table), kind), "table.data")
    assert ["round" in found.pop("ids"), "nulls" in found.pop("flags"), "list" in found.pop("lists")] == [True] * 3
    expected = {
        "whole": np.uint8([1, 2, 3]),
        "gaps": np.array([1, np.nan, 3]),
        "single": np.float32([np.nan, 0.5, 1]),
        "money": np.array([0.1, np.nan, 7.35]),
        "when": np.array(["2024-01-02T02", "2024-01-02T02", "NaT"], "M8[ms]"),
        "label": np.array(["a", "", "bc"]),
    }
    assert_same(found, expected)


def test_records_that_no_kernel_could_map_at_once_are_mapped_by_column(columns_of, monkeypatch):
    monkeypatch.setattr(Dataset, "MAX_BYTES", 1000)
    np.save(file := io.BytesIO(), records := np.arange(180.0).view([("a", "f8"), ("b", "f8"), ("é", "f8")]))
    assert_same(columns_of(file.getvalue(), "table.npy"), {name: records[name].copy() for name in records.dtype.names})


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    (folder / "sales.csv").write_text(CLEAN, "utf-8")
    np.savez_compressed(folder / "arrays.npz", grid=np.eye(40, order="F"), few=np.arange(3), objects=np.array([None]))
    config = tenant_table("alpha", timeout=60, compile_timeout=60)
    config += '[datasets.sales]\npath = "sales.csv"\ntenants = ["alpha"]\n'
    with Server(
        folder, f'{config}[datasets.arrays]\npath = "arrays.npz"\ntenants = ["alpha"]\nmax_result = "2K"'
    ) as one:
        yield one


SOURCE = """
def same(a): return a
def total(a): return a.sum()
def show(a):
    for x in a.flat: print(x)
"""


def test_a_table_is_described_and_passed_by_column(served):
    remote = served.connect("alpha")
    module, sales, arrays = remote.compile(SOURCE), remote.dataset("sales"), remote.dataset("arrays")
    assert (sales.columns, sales.shape, sales.dtype["count"]) == (list(EXPECTED), (3,), np.int64)
    assert (arrays["grid"].shape, module.total(arrays["grid"])) == ((40, 40), 40)
    assert_same(module.same(sales["day"]), EXPECTED["day"])
    for argument, cause in [(sales, "by column"), (sales["prize"], "`price`"), (arrays["objects"], "Python objects")]:
        with pytest.raises(kb.ServiceError, match=cause):
            module.same(argument)
    assert eventually(lambda: served.calls(function="total"))[0]["datasets"] == ["arrays"]


def test_a_dataset_caps_what_is_returned_printed_or_kept(served):
    remote = served.connect("alpha")
    module, grid = remote.compile(SOURCE), remote.dataset("arrays")["grid"]
    talker = module.show.submit(grid)
    attempts = [lambda: module.same(grid), lambda: module.show(grid), lambda: module.same.submit(grid).keep("a")]
    for attempt in [*attempts, talker.result]:
        with pytest.raises(kb.ServiceError, match="403.*'arrays' may return and print 2048 bytes"):
            attempt()
    assert len(talker.output) <= 2048 and module.total.submit(grid).keep("a").fetch() == 40


def test_a_call_reads_the_newest_version_of_a_table_or_hears_that_it_cannot(served, capsys):
    remote = served.connect("alpha")
    total = lambda: remote.compile(SOURCE).total(remote.dataset("sales")["count"])
    (served.folder / "sales.csv").write_text("count\n1\n2\n")
    assert total() == 3
    (served.folder / "sales.csv").write_text("count,count\n1,2\n")
    with pytest.raises(kb.ServiceError, match="503.*the log has the cause"):
        total()
    assert cli.main(["serve", "--check", "--config", str(served.folder / "service.toml")]) == 1
    assert all("2 columns are named 'count'" in text for text in (served.log, capsys.readouterr().err))
