"""The options and fixtures of the tests, which install the packages outside the checkout."""

from pathlib import Path

import pytest

from user import Packages, User


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--packages", required=True, help="the folder that scripts/package wrote")
    parser.addoption("--example", required=True, help="the library of the example adapter")


@pytest.fixture(scope="session")
def packages(pytestconfig: pytest.Config) -> Packages:
    return Packages(Path(pytestconfig.getoption("packages")).resolve())


@pytest.fixture
def example_library(pytestconfig: pytest.Config) -> Path:
    return Path(pytestconfig.getoption("example")).resolve()


@pytest.fixture
def user(tmp_path: Path) -> User:
    return User(tmp_path)
