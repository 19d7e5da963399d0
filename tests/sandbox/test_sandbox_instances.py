"""Untrusted text makes and changes instances of its own classes. CPython, running the same text, gives the answers."""

import sys
import types

import numpy as np
import pytest

import kernbox as kb

TEXT = """
from dataclasses import InitVar, dataclass, field

class Account:
    RATE = 0.5

    def __init__(self, balance=0.0):
        self.balance = balance

    def deposit(self, amount):
        self.balance += amount
        return self

    @property
    def cents(self):
        return 100 * self.balance

    @cents.setter
    def cents(self, value):
        self.balance = value / 100

class Audited:
    def deposit(self, amount):
        self.count += 1
        return super().deposit(amount)

class Savings(Audited, Account):
    def __init__(self, balance, *, bonus):
        super().__init__(balance + bonus)
        self.count = 0

class Pair:
    __slots__ = ("left", "right")

    def __init__(self, left, right):
        self.left, self.right = left, right

@dataclass
class Tally:
    scale: InitVar[int] = 1
    items: list = field(default_factory=list)
    unit: int = field(init=False)

    def __post_init__(self, scale):
        self.unit = 10 * scale

SHARED = Account(5.0)

def saved(amount):
    account = Savings(1.0, bonus=2.0)
    account.deposit(amount).deposit(Account.RATE)
    account.cents += 50
    return account.balance, account.count, isinstance(account, Account)

def tallied(count):
    first, second = Tally(), Tally(3)
    for item in range(count):
        first.items.append(item * second.unit)
    return first.items, len(second.items), first.unit

def swapped(count):
    pair = Pair(0, 1)
    for _ in range(count):
        pair.left, pair.right = pair.right, pair.left + pair.right
    return pair.left, SHARED.cents

def opened(balance):
    return Savings(balance, bonus=1.0)

def paid(account, amount):
    account.deposit(amount)

def spent():
    SHARED.balance = 0.0

def disguised(address):
    account = Account()
    account.__array_interface__ = address
    return account

def disguised_by_name(address):
    account = Account()
    setattr(account, "_as_parameter_", address)
    return account
"""


@pytest.fixture(scope="module")
def module():
    return kb.Sandbox(compile_timeout=60).compile(TEXT)


@pytest.mark.parametrize(("name", "argument"), [("saved", 4.0), ("tallied", 3), ("swapped", 10)])
def test_a_kernel_gives_pythons_answer(module, monkeypatch, name, argument):
    monkeypatch.setitem(sys.modules, "accounts", plain := types.ModuleType("accounts"))
    exec(TEXT, vars(plain))
    assert module[name](argument) == getattr(plain, name)(argument)


def test_an_instance_comes_out_and_goes_back_in(module):
    account = module.opened(2.0)
    assert type(account) is module.Savings and isinstance(account, module.Account)
    assert vars(account) == {"balance": 3.0, "count": 0} and account.cents == 300.0
    module.paid(kb.writable(account), 4.0)
    assert vars(account) == {"balance": 7.0, "count": 1}
    assert vars(module.Savings(1.0, bonus=np.float64(1))) == {"balance": 2.0, "count": 0}
    assert module.Tally(2).unit == 20


def test_only_a_writable_instance_changes(module):
    account = module.Account(1.0)
    for change in (lambda: module.paid(account, 1.0), lambda: account.deposit(1.0), module.spent):
        with pytest.raises((ValueError, kb.CompileError), match="read-only"):
            change()
    module.Account.deposit(kb.writable(account), 1.0)
    assert account.balance == 2.0 and module.swapped(0) == (0, 500.0)


def test_an_instance_gets_no_attribute_that_other_software_acts_on(module):
    for kernel in (module.disguised, module.disguised_by_name):
        with pytest.raises(kb.CompileError, match="cannot be an attribute|setattr"):
            kernel(1)
