"""Saved models: whole when sound, and refused when not."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import mixed

from chainmodes import InputError, KModes, LatentClassAnalysis, load

FIXTURES = Path(__file__).parent / "models"


def awkward_frame(numbers):
    """Every kind of column, with levels of several types."""
    frame = pd.DataFrame(mixed(120, numbers=numbers)[0]).drop(columns=["q5", "q6", "q7"])
    frame["q1"] = frame["q1"].map({"north": 1, "south": 2.5, "east": "동쪽", "west": True})
    frame["tick"] = frame["q2"].where(frame["q2"] == "east")
    frame["shop"] = [f"s{i % 70}" for i in range(120)]
    return frame.assign(note="x")


def awkward_fit(Estimator):
    kinds = {"q0": ["north", "centre", "south", "east", "west"], "tick": "asymmetric", "note": "ignored"}
    frame = awkward_frame(numbers=Estimator is not KModes)
    kinds |= {} if Estimator is KModes else {"age": "ratio"}
    weight = 0.0 if Estimator is LatentClassAnalysis else 2.0
    model = Estimator(3, kinds=kinds, missing="level", column_weights={3: weight}, random_state=0)
    return model.fit(frame), frame


def test_a_loaded_model_is_the_fitted_one(Estimator, tmp_path):
    model, frame = awkward_fit(Estimator)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert type(loaded) is Estimator
    assert loaded.get_params() == model.get_params()
    assert (loaded.cost_, loaded.n_iter_, loaded.kinds_) == (model.cost_, model.n_iter_, model.kinds_)
    pd.testing.assert_frame_equal(loaded.cluster_centroids_, model.cluster_centroids_)
    for name in ("predict", "transform", "confidence", "predict_proba"):
        if hasattr(model, name):
            assert np.array_equal(getattr(loaded, name)(frame), getattr(model, name)(frame))
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


SAVED = [
    pytest.param(path.parent, entry, id=f"{path.parent.name}/{entry['model']}")
    for path in sorted(FIXTURES.glob("*/expected.jsonl"))
    for entry in map(json.loads, path.read_text(encoding="utf-8").splitlines())
]


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
@pytest.mark.parametrize(("folder", "expected"), SAVED)
def test_models_of_every_format_read_a_file_as_they_did(folder, expected, tmp_path):
    """Each folder holds models of generated files, and what the release that wrote them said of new rows."""
    load(folder / expected["model"]).save(tmp_path / "again.json")
    for model in (load(folder / expected["model"]), load(tmp_path / "again.json")):
        assert model.predict(folder / expected["table"]).tolist() == expected["labels"]
        np.testing.assert_allclose(
            model.confidence(folder / expected["table"]), expected["confidence"], atol=2e-4
        )
        assert model.cluster_sizes_.tolist() == expected["sizes"]
        assert len(model.describe()) == len(expected["sizes"])


@pytest.mark.parametrize("name", ["mixture", "chain", "kmodes", "kprototypes", "krepresentatives"])
def test_format_1_models_still_give_their_labels(name):
    """These models of a generated table were written once, and must never be written again."""
    folder = FIXTURES / "format-1"
    model, rows = load(folder / f"{name}.json"), pd.read_csv(folder / "rows.csv")
    assert model.predict(rows).tolist() == rows[f"{name} label"].tolist()
    np.testing.assert_allclose(model.confidence(rows), rows[f"{name} confidence"], atol=1e-4)
    assert len(model.describe().clusters) == 3


@pytest.mark.filterwarnings("ignore:These rows differ")
def test_a_format_1_mixture_keeps_its_chains():
    model, rows = (
        load(FIXTURES / "format-1" / "chained.json"),
        pd.read_csv(FIXTURES / "format-1" / "chained.csv"),
    )
    assert all(model.chains_)
    np.testing.assert_allclose(model.score_samples(rows), rows["log-probability"], atol=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a chainmodes model"),
        (b"\x80\x04\x95 a pickle", "not a chainmodes model"),
        (b'{"format": "chainmodes-model", "version": 1, "meth', "damaged"),
        (b'{"format": "chainmodes-model", "version": 2}', "damaged: model lacks 'method'"),
        (b'{"format": "chainmodes-model", "version": 99}', "Upgrade chainmodes"),
        (b"[" * 100_000, "not a chainmodes model"),
    ],
    ids=["empty", "pickle", "cut short", "hollow", "newer", "deep"],
)
def test_a_bad_file_gets_a_clear_error(tmp_path, content, message):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model.json")


def mutate(document, rng):
    """Change one value, at a random depth."""
    node = document
    while True:
        key = rng.choice(list(node)) if isinstance(node, dict) else rng.integers(len(node))
        key = "centres" if node is document and rng.random() < 0.4 else key
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85):
            break
        node = node[key]
    odd = [
        None,
        -1,
        0,
        1,
        3,
        255,
        70_000,
        2**63,
        1e308,
        float("nan"),
        0.5,
        "x",
        "nominal",
        [],
        [[]],
        {},
        [0, 0],
        True,
    ]
    if rng.random() < 0.2:
        del node[key]
    elif isinstance(node, list) and rng.random() < 0.2:
        node.append(node[key])
    else:
        node[key] = odd[rng.integers(len(odd))]


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_model_is_refused_or_stays_in_bounds(Estimator, tmp_path):
    """`.ci/run` repeats this with numba's bounds checks on, where a stray index raises."""
    model, frame = awkward_fit(Estimator)
    model.save(path := tmp_path / "model.json")
    text, rng, n_refused = path.read_text(encoding="utf-8"), np.random.default_rng(0), 0
    for _ in range(300):
        mutate(document := json.loads(text), rng)
        path.write_text(json.dumps(document))
        try:
            loaded = load(path)
            assert set(loaded.predict(frame)) <= set(range(loaded.n_clusters_))
            assert len(loaded.cluster_centroids_) == len(loaded.describe().clusters) == loaded.n_clusters_
        except InputError:
            n_refused += 1
    assert 100 < n_refused < 300
