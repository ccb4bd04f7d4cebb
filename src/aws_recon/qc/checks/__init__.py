"""The tests. Every subclass of `Test` in a module of this folder is found by its name."""

from importlib import import_module
from pkgutil import iter_modules

from aws_recon.qc.base import Test, name_of

_FOUND = {
    member
    for module in iter_modules(__path__)
    for member in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(member, type) and issubclass(member, Test) and hasattr(member, "check")
}
TESTS = {name_of(test.check): test for test in sorted(_FOUND, key=lambda test: test.check)}
