"""Whatever carries names is matched by them, or refused with the difference named."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from sklearn.linear_model import LogisticRegression

from course_utils import CRM, POEM, BanditLog, BanditNet, ModelTheWorld, read_log
from course_utils.comparison import compare_with_logger
from course_utils.estimators import direct_method, importance_weights, ips, snips
from course_utils.formats import from_dataframe, from_obp, to_dataframe, to_obp
from course_utils.learners import HammingModel, train_poem

WEAR = ("boots", "coat", "hat")


def month(seed, actions=WEAR, towns=("Bern", "Chur", "Sion"), n=300):
    """A coat suits rain and a hat suits sun; nothing else ever pays."""
    rng = np.random.default_rng(seed)
    rain = rng.integers(2, size=n)
    frame = pd.DataFrame({"rain": rain + rng.normal(0, 0.1, n), "sun": 1.0 - rain})
    frame["Town"], frame["action"] = rng.choice(towns, n), rng.choice(actions, n)
    right = np.where(rain, "coat", "hat")
    return frame.assign(loss=1.0 * (frame.action != right), propensity=1 / len(actions))


def fit_deep(log):
    pytest.importorskip("torch")
    import torch

    from course_utils import deep

    torch.manual_seed(0)
    network = torch.nn.Linear(log.contexts.shape[1], log.n_actions)
    return deep.BanditNet(network=network, translation=0.8, epochs=200, device="cpu").fit(log)


def with_a_feature_map(log):
    return POEM(0, 1e-4, feature_map=lambda X, y: np.kron(np.eye(3)[y], X)).fit(log)


LEARNERS = {
    "POEM": lambda log: POEM(0, 1e-4).fit(log),
    "feature map": with_a_feature_map,
    "train_poem": lambda log: train_poem(log, 0, 1e-4, translation=1),
    "BanditNet": lambda log: BanditNet(0, 1e-4, translation=0.8, hidden_layers=(8,)).fit(log),
    "ModelTheWorld": lambda log: ModelTheWorld().fit(log),
    "CRM": lambda log: CRM([lambda X: 0, lambda X: 1 + (X[:, 0] < 0.5), lambda X: 2]).fit(log),
    "deep": fit_deep,
}
JANUARY = from_dataframe(month(0))


@pytest.fixture(
    scope="module",
    params=[pytest.param(k, marks=[pytest.mark.slow] * (k == "deep")) for k in LEARNERS],
)
def policy(request):
    return LEARNERS[request.param](JANUARY.with_losses(JANUARY.losses).split()[0])


@pytest.mark.parametrize(
    "frame, options",
    [
        (month(1).iloc[:, ::-1], {}),
        (month(1), {"action_names": WEAR[::-1]}),
        (month(1, towns=["Chur", "Sion"]).assign(wind=np.linspace(0, 1, 300)), {}),
        (month(1, actions=("apron", *WEAR)), {}),
    ],
    ids=["columns", "actions", "a town less and a column more", "an action more"],
)
def test_another_log_is_matched_by_name(policy, frame, options):
    log = from_dataframe(frame, **options)
    by_name = pd.DataFrame(policy.predict_proba(JANUARY.encode(frame)), columns=WEAR)
    expected = [by_name.get(y, np.zeros(len(log)))[i] for i, y in enumerate(frame.action)]
    assert_allclose(importance_weights(log, policy) * log.propensities, expected, atol=1e-6)
    assert snips(log, policy).value < 0.1
    assert compare_with_logger(log, policy).verdict == "better"
    assert direct_method(
        log, policy, np.tile(np.array(log.action_names) == "hat", (300, 1))
    ).value == approx(by_name.hat.mean())
    assert list(log.decide(policy, frame[:9])) == list(by_name[:9].idxmax(axis=1))


@pytest.mark.parametrize(
    "frame, message",
    [
        (
            month(1, ("coat", "hat", "scarf")),
            "Only the policy has 'boots'. Only the log has 'scarf'",
        ),
        (month(1, towns=["Bern", "Thun"]), "never met 'town=Thun'"),
        (month(1).rename(columns={"sun": "shine"}), "needs 'sun', and got 'rain', 'shine'"),
    ],
)
def test_what_cannot_be_matched_is_named(policy, frame, message):
    for judge in ips, compare_with_logger:
        with pytest.raises(ValueError, match=f"{message}.*like=log"):
            judge(from_dataframe(frame), policy)


def test_a_log_without_one_of_the_policys_actions_is_matched_with_a_warning(policy):
    with pytest.warns(UserWarning, match="Only the policy has 'boots'"):
        assert snips(from_dataframe(month(1, ("coat", "hat"))), policy).value < 0.1


def test_new_rows_are_matched_by_name(policy):
    frame = month(2, n=20)
    expected = policy.predict_proba(JANUARY.encode(frame))
    encoded = to_dataframe(from_dataframe(frame, like=JANUARY)).iloc[:, ::-1]
    shuffled = frame.iloc[:, ::-1]
    for rows in shuffled, shuffled.to_dict("records"), encoded, from_dataframe(shuffled):
        assert_allclose(policy.predict_proba(rows), expected, atol=1e-6)
    for one in shuffled.iloc[0], dict(shuffled.iloc[0]):
        assert_allclose(policy.predict_proba(one), expected[:1], atol=1e-6)
        assert policy.decide(one) == JANUARY.decide(policy, one) == WEAR[expected[0].argmax()]
    with pytest.raises(ValueError, match="the log's columns, 'sun'"):
        policy.predict(frame.drop(columns="sun"))
    with pytest.raises(
        ValueError, match="The policy has 'boots', 'coat', 'hat', and the log 'hat'"
    ):
        policy.predict(from_dataframe(frame, action_names=WEAR[::-1]))


def test_only_allowed_actions_are_taken(policy):
    rows = [{"rain": 1, "sun": 0, "town": "Bern"}, {"rain": 0, "sun": 1, "town": "Bern"}]
    assert list(policy.decide(rows)) == ["coat", "hat"]
    mask = np.array([[True, False, False], [False, True, True]])
    table = pd.DataFrame(mask, columns=WEAR).iloc[:, ::-1]
    for allowed in mask, mask.astype(int), table, [["boots"], {"hat", "coat"}]:
        assert list(policy.predict(rows, allowed=allowed)) == [0, 2]
        assert list(JANUARY.decide(policy, rows, allowed=allowed)) == ["boots", "hat"]
    for allowed in [False, False, True], ["hat"], "hat", {"hat": 1, "coat": 0, "boots": 0}:
        assert list(policy.decide(rows, allowed=allowed)) == ["hat", "hat"]
    proba, free = policy.predict_proba(rows, allowed=mask), policy.predict_proba(rows)
    assert not proba[~mask].any() and proba.sum(axis=1) == approx(1)
    assert proba[1, 1:] == approx(free[1, 1:] / free[1, 1:].sum())
    backwards = from_dataframe(month(1), action_names=WEAR[::-1])
    assert list(backwards.decide(policy, rows, allowed=mask[:, ::-1])) == ["boots", "hat"]


@pytest.mark.parametrize(
    "allowed, message",
    [
        ([[True] * 3, [False] * 3], "row 1 allows no action"),
        ([True, False], r"shape \(2, 3\) or \(3,\)"),
        ([0, 1, 2], "True or False"),
        ([0.5, 0.5, 0], "True or False"),
        (["cap"], "'cap' is not among the actions 'boots'"),
        ([["hat"]] * 3, r"shape \(2, 3\)"),
        ({"hat": True}, "for each of the actions"),
    ],
)
def test_a_doubtful_mask_is_refused(allowed, message):
    with pytest.raises(ValueError, match=f"allowed: .*{message}"):
        ModelTheWorld().fit(JANUARY).predict(JANUARY.contexts[:2], allowed=allowed)


def test_zero_and_one_may_be_actions_or_a_mask():
    log = from_dataframe(month(0, actions=(0, 1)))
    with pytest.raises(ValueError, match="could be actions, or a mask"):
        log.decide(ModelTheWorld().fit(log), month(1), allowed=[0, 1])
    assert set(log.decide(ModelTheWorld().fit(log), month(1), allowed=[1])) == {1}


def test_a_saved_policy_needs_no_log(tmp_path):
    policy = pickle.loads(pickle.dumps(POEM(0, 1e-4).fit(JANUARY)))
    assert policy.decide({"Town": "Sion", "sun": 0, "rain": 1}) == "coat"
    assert (
        from_dataframe(month(1, towns=["Thun"]), like=policy).names.features
        == policy.names_.features
    )


def test_a_plain_log_keeps_a_dataframes_names():
    frame = month(0)
    X, columns = frame[["rain", "sun"]], (JANUARY.actions, frame.loss, frame.propensity)
    log, swapped = BanditLog(X, *columns), BanditLog(X[["sun", "rain"]], *columns)
    for learner in POEM(0, 1e-4), ModelTheWorld():
        expected = learner.fit(log.split()[0]).predict(X.to_numpy())
        for rows in frame.iloc[:, ::-1], X[["sun", "rain"]].to_dict("records"), dict(frame):
            assert_array_equal(learner.predict(rows), expected)
        assert snips(swapped, learner) == snips(log, learner)
        with pytest.raises(ValueError, match="needs 'sun', and got 'rain', 'fog'"):
            learner.predict(X.rename(columns={"sun": "fog"}))
    with pytest.raises(ValueError, match="needs 'rain', and got 'sun'"):
        ModelTheWorld().fit(BanditLog(frame["rain"], *columns)).predict(frame["sun"])


def test_a_log_that_has_been_exported_still_suits_its_policy():
    policy, frame = POEM(0, 1e-4).fit(JANUARY), month(0).rename(columns={"rain": "Rain"})
    for log in from_dataframe(to_dataframe(JANUARY).iloc[:, ::-1]), from_obp(to_obp(JANUARY)):
        assert snips(log, policy).value == approx(snips(JANUARY, policy).value)
    plain = BanditLog(frame[["sun", "Rain"]], JANUARY.actions, frame.loss, frame.propensity)
    assert snips(JANUARY, ModelTheWorld().fit(plain)).value < 0.1


def test_training_goes_on_from_a_policy_by_name():
    start = train_poem(JANUARY, 0, 1e-2, translation=1)
    logs = from_dataframe(month(1)), from_dataframe(month(1).iloc[:, ::-1], action_names=WEAR[::-1])
    assert_allclose(*(train_poem(log, 0, 1e-2, 1, start=start).w for log in logs), atol=1e-6)
    with pytest.raises(ValueError, match="no score for 'scarf'"):
        train_poem(from_dataframe(month(1, (*WEAR, "scarf"))), 0, 1e-2, start=start)


@pytest.mark.parametrize("n_labels", [2, 6])
def test_label_vectors_have_names_and_masks(n_labels):
    rng, labels = np.random.default_rng(0), list("abcdef"[:n_labels])
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["age", "bmi"])
    Y = pd.DataFrame(rng.integers(2, size=(200, n_labels)), columns=labels)
    feedback = ((X[["age"]].to_numpy() > 0) != Y).sum(axis=1), np.full(200, 0.5**n_labels)
    log, mask = BanditLog(X, Y, *feedback), np.arange(n_labels) > 0
    joint = POEM(0, 1e-3, feature_map=lambda X, y: np.kron(2 * y - 1, X), max_iter=10)
    for learner in HammingModel(decode=False), ModelTheWorld(), POEM(0, 1e-3), joint:
        free = learner.fit(log).predict(X.to_numpy())
        assert free[:, 0].any()
        assert_array_equal(learner.predict(X[["bmi", "age"]], allowed=mask), free * mask)
        assert not learner.predict_proba(X, allowed=labels[1:])[:, 0].any()
        with pytest.raises(ValueError, match="The policy has 'a', 'b'.*Give the same labels"):
            ips(BanditLog(X, Y[labels[::-1]], *feedback), learner)


def test_tables_of_probabilities_and_losses_are_matched_by_their_columns():
    rng = np.random.default_rng(0)
    proba, losses = rng.dirichlet([1, 1, 1], 300), rng.random((300, 3))
    named = [pd.DataFrame(each, columns=WEAR).iloc[:, ::-1] for each in (proba, losses)]
    assert direct_method(JANUARY, *named).value == approx((proba * losses).sum(axis=1).mean())
    assert ips(JANUARY, named[0]) == ips(JANUARY, pd.DataFrame(proba)) == ips(JANUARY, proba)
    with pytest.raises(ValueError, match="columns are 'cap', 'coat', 'boots', and the actions"):
        ips(JANUARY, named[0].rename(columns={"hat": "cap"}))
    with pytest.warns(UserWarning, match="matched in that order"):
        ips(JANUARY, named[0].add_prefix("p_"))


@pytest.mark.filterwarnings("error")
def test_a_classifier_is_matched_by_its_features_and_classes():
    good = month(0).query("loss == 0")
    classifier = LogisticRegression().fit(good[["sun", "rain"]], good.action)
    assert snips(JANUARY, classifier).value < 0.1


def test_a_later_file_is_read_as_the_earlier_one_was(tmp_path):
    names = {"action": "Garment", "loss": "regret"}
    later = month(1, ("scarf", "hat", "coat"), ("Bern", "Thun")).assign(wind=3)
    later.loc[0, "rain"] = np.nan
    month(0).rename(columns=names).to_csv(tmp_path / "1.csv", index=False)
    later.iloc[:, ::-1].rename(columns=names).to_csv(tmp_path / "2.csv", sep=";", decimal=",")
    january = read_log(tmp_path / "1.csv", action="garment", loss="regret")
    february = read_log(tmp_path / "2.csv", like=january)
    assert february.feature_names == january.feature_names
    assert february.action_names == (*WEAR, "scarf")
    assert list(np.array(february.action_names)[february.actions]) == list(later.action)
    assert_allclose(february.contexts[:, 0], later.rain.fillna(month(0).rain.mean()))
    assert_array_equal(february.contexts[:, 2:], np.outer(later.Town == "Bern", [1, 0, 0]))
    notes = " ".join(february.notes)
    assert f"'scarf', in {sum(later.action == 'scarf')} row(s)" in notes
    assert f"'Thun' in {sum(later.Town == 'Thun')} row(s)" in notes
    assert "'boots' never occur" in notes and "'wind'" in notes and "'rain' lacks" in notes
    policy = POEM(0, 1e-4).fit(january)
    assert compare_with_logger(february, policy).verdict == "better"
    assert february.decide(policy, {"rain": 0, "sun": 1, "town": "Thun"}) == "hat"
    assert january.feature_names == JANUARY.feature_names and not january.names.encoder.ignored


def test_a_later_file_keeps_codes_and_sparseness(tmp_path):
    rows = "".join(f"{i:03},{i % 3:02},{i % 2},0,0.5\n" for i in range(120))
    (tmp_path / "1.csv").write_text("zip,slot,action,loss,propensity\n" + rows)
    (tmp_path / "2.csv").write_text("zip,slot,action,loss,propensity\n007,01,3,0,1\n7,02,1,0,1\n")
    first = read_log(tmp_path / "1.csv", categorical=["zip"])
    later = read_log(tmp_path / "2.csv", like=first)
    on = [[later.feature_names[j] for j in np.flatnonzero(x)] for x in later.contexts.toarray()]
    assert on == [["zip=007", "slot=1"], ["slot=2"]] and later.action_names == (0, 1, 3)


@pytest.mark.parametrize(
    "frame, options, message",
    [
        (month(1).drop(columns="sun"), {}, "the log's columns, 'sun'"),
        (month(1, ("Coat", "hat")), {}, "'Coat' may be 'coat' misspelt"),
        (month(1), {"context": ["rain"]}, "`like` settles the context"),
        (month(1), {"like": "january.csv"}, "`like` must be a log from read_log"),
    ],
)
def test_a_later_file_that_does_not_fit_is_refused(frame, options, message):
    with pytest.raises(ValueError, match=message):
        from_dataframe(frame, **{"like": JANUARY} | options)


def test_vowpal_wabbit_lines_have_names_and_list_their_actions(tmp_path):
    (tmp_path / "1.vw").write_text(
        "1:1:.3 | wet\n2:0:.3 | wet\n3:0.5:.3 | wet\n1:-1:.3 | dry\n" * 9
    )
    (tmp_path / "2.vw").write_text("2:0:0.5 | wet windy\n1:1:0.5 | wet cold\n")
    log = read_log(tmp_path / "1.vw")
    policy = ModelTheWorld().fit(log)
    lines = ["| wet", "1 3 | wet", "1 | wet", "1:1:0.3 | wet", "1 3 tag| wet"]
    assert list(log.decide(policy, lines)) == list(policy.predict(lines) + 1) == [2, 3, 1, 2, 3]
    assert policy.decide("1 3 | wet", allowed=[1, 2]) == 1
    with pytest.raises(ValueError, match="row 0: '4' is not"):
        log.decide(policy, "1 4 | wet")
    later = read_log(tmp_path / "2.vw", like=log)
    assert (later.feature_names, later.n_actions) == (["dry", "wet"], 3)
    assert "not used: 'cold', 'windy'" in " ".join(later.notes)
    alone = read_log(tmp_path / "2.vw", n_actions=3)
    assert (
        list(importance_weights(alone, policy)) == list(importance_weights(later, policy)) == [2, 0]
    )
    with pytest.raises(ValueError, match="one is a table"):
        read_log(tmp_path / "2.vw", like=JANUARY)
