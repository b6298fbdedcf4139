"""The data and the results in `reference`, which `make.R` there wrote with mboost and stabs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture
def data():
    return pd.read_csv(REFERENCE / "data.csv")


@pytest.fixture(scope="session")
def mboost():
    return {name: np.array(values) for name, values in json.loads((REFERENCE / "fits.json").read_text()).items()}
