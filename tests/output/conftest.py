import pytest
from networks import survey
from output.results import LABELS, NAMES

import leafwise


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A result with awkward names, blanks, steps, a bootstrap and a required edge; its folder."""
    frame = survey().replace(LABELS).set_axis(NAMES, axis=1)
    frame.iloc[::15, 3] = None
    folder = tmp_path_factory.mktemp("result")
    with pytest.warns(UserWarning, match="unsupported"):
        result = leafwise.discover(
            frame, "score+search", bootstrap=2, knowledge={"required": [NAMES[1:3]]}
        )
    result.record["input_name"] = "<b>survey</b> & co.csv"
    result.save(folder)
    return result, folder
