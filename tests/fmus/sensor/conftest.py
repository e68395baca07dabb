import pytest

from orchestrator.testing import FmuUnderTest
from tests.fmus.sensor.scenes import Bench


@pytest.fixture(scope="module")
def bench():
    with FmuUnderTest("AdasSensor") as fmu:
        yield Bench(fmu)
