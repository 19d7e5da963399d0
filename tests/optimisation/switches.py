"""Compiles a function with passes switched off."""

import kernbox as kb
from kernbox._native import optional_passes
from support.compare import outcome_difference, run


def compiled_for(function, *arguments, **options):
    kernel = kb.njit(**options)(function)
    assert run(kernel, arguments).error is None
    return kernel


def check_with_each_pass_off(function, all_arguments, **rules):
    """Compares with the plain function a kernel that lacks no pass, each one in turn, and all."""
    expected = [run(function, arguments) for arguments in all_arguments]
    for disabled in ([], *([name] for name in optional_passes()), optional_passes()):
        kernel = kb.njit(_settings={"disabled_passes": disabled})(function)
        for position, (arguments, wanted) in enumerate(zip(all_arguments, expected)):
            found = outcome_difference(run(kernel, arguments), wanted, **rules)
            assert found is None, f"without {disabled}, on input {position}: {found}"
