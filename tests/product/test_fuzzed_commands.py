import json
from pathlib import Path

import pytest
from fuzzing import command

from wickery.cli import main

DATA = Path(__file__).parents[2] / "gallery" / "data"


@pytest.mark.parametrize("start", range(0, 240, 40))
def test_the_outcome_is_an_answer_or_a_refusal_with_its_cause(start, capsys):
    statuses = set()
    for seed in range(start, start + 40):
        words = command(seed, DATA)
        with pytest.raises(SystemExit) as stop:
            main(words)
        out, err = capsys.readouterr()
        statuses.add(stop.value.code)
        if stop.value.code == 2:
            assert not out and len(err) > 20, words
        else:
            assert stop.value.code == 0 or (words[0], stop.value.code) == ("check", 1), words
            assert json.loads(out) if "--json" in words else out, words
    assert statuses >= {0, 2}
