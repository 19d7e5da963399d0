"""However an editor saved a module, its kernels give the same results, and errors point at the same place."""

import runpy
import traceback

import numpy as np
import pytest

import kernbox as kb

TEXT = """\
import kernbox as kb

@kb.njit
def größe(werte, \u00b5=0.5):
    summe = 0.0  # für alle
    for wert in werte:
        if wert > 0 and \\
                wert < 9:
            summe += \u00b5 * wert
    return '''é
b''', werte[int(summe)]

@kb.njit
def vertippt(länge):
    return "é", länge.shap"""

SAVED = {
    "plain": (TEXT + "\n").encode(),
    "no last line end": TEXT.encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "byte-order mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": TEXT.replace("    ", "\t").encode(),
    "Windows-1252": ("# coding: cp1252\n" + TEXT.replace("\n\n", "\n", 1)).encode("cp1252"),
}


@pytest.mark.parametrize("contents", SAVED.values(), ids=SAVED)
def test_results_and_errors(contents, tmp_path):
    path = tmp_path / "größen und längen.py"
    path.write_bytes(contents)
    module = runpy.run_path(str(path))
    assert module["größe"](np.arange(9.0) / 4) == ("é\nb", 1.0)

    with pytest.raises(IndexError) as raised:
        module["größe"](np.full(2, 8.0))
    assert traceback.extract_tb(raised.tb)[-1].lineno == 11

    with pytest.raises(kb.CompileError) as refused:
        module["vertippt"](np.ones(1))
    line, carets = str(refused.value).splitlines()[2:4]
    assert (refused.value.line, line[carets.index("^") : len(carets)]) == (15, "länge.shap")
