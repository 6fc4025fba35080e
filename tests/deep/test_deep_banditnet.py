"""The PyTorch BanditNet, used as a student would use it."""

import inspect
import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

torch = pytest.importorskip("torch")

import course_utils  # noqa: E402
from course_utils import BanditLog  # noqa: E402
from course_utils.datasets.conversion import greedy_loss, make_log  # noqa: E402
from course_utils.deep import BanditNet, crop_and_flip, devices  # noqa: E402
from course_utils.estimators import snips  # noqa: E402
from course_utils.learners import select  # noqa: E402

pytestmark = pytest.mark.slow
nn = torch.nn

X = np.random.default_rng(0).normal(size=(600, 3))
Y = X.argmax(axis=1)
LOG = make_log(X, Y, np.tile([0.6, 0.25, 0.15], (600, 1)), passes=2)
LBFGS = {"solver": "lbfgs", "epochs": None, "batch_size": 128}


def learner(**settings):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(3, 16), nn.ReLU(), nn.Linear(16, 3))
    return BanditNet(**{"network": network, "epochs": 8, "device": "cpu"} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"start": "zero"},
        {"solver": "sgd"},
        {"variance_penalty": 1},
        LBFGS,
        {"solver": "muon+lbfgs", "max_iter": 5},
    ],
)
def test_it_learns_from_a_logger_that_ignores_the_context(settings):
    net = learner(**{"batch_size": 16} | settings).fit(LOG)
    assert greedy_loss(net, X, Y) < 0.1  # the logger's is 2/3
    assert snips(LOG, net).value < 0.2
    assert net.translation_ == min(net.search_, key=lambda row: row["score"])["translation"]
    assert net.mean_weight_ == pytest.approx(1, abs=0.15)


def test_lbfgs_takes_no_minibatch_and_ends_on_the_slides_objective():
    net = learner(translation=0.5, standardize=False, clip=None, **LBFGS | {"start": "zero"})
    w = net.fit(LOG).policy_.w
    assert net.cpu_seconds_ == 0
    assert net.history_[-1] == pytest.approx(snips(LOG, net).value + 1e-4 * w @ w, abs=1e-5)


@pytest.mark.parametrize(
    "settings", [{"max_iter": 5}, LBFGS | {"epochs": 3}, LBFGS | {"standardize_scores": True}]
)
def test_a_setting_that_the_solver_would_ignore_is_refused(settings):
    with pytest.raises(ValueError, match="would be ignored: solver="):
        learner(**settings).fit(LOG)


def test_it_has_the_numpy_learners_settings_and_attributes():
    ours = learner(translation=0.8, epochs=1).fit(LOG)
    theirs = course_utils.BanditNet(0, 1e-4, translation=0.8, epochs=1, start="zero").fit(LOG)
    assert set(theirs.get_params()) - set(ours.get_params()) == {
        "hidden_layers",
        "objective",
        "loss_model",
    }
    assert {name for name in vars(theirs) if name.endswith("_")} <= set(vars(ours))
    assert list(inspect.signature(BanditNet).parameters)[:2] == ["variance_penalty", "l2_penalty"]
    for twin in clone(ours).fit(LOG), pickle.loads(pickle.dumps(ours)):
        np.testing.assert_array_equal(twin.predict_proba(X), ours.predict_proba(X))
    assert select(ours, {"l2_penalty": [100, 1e-4]}, LOG).settings == {"l2_penalty": 1e-4}


def test_fitting_leaves_the_students_network_and_random_numbers_alone():
    net = learner(epochs=1)
    weights, state = net.network[0].weight.clone(), torch.get_rng_state()
    net.fit(LOG)
    assert torch.equal(net.network[0].weight, weights)
    assert torch.equal(torch.get_rng_state(), state)


def test_the_losses_units_do_not_matter():
    one, other = learner().fit(LOG), learner().fit(LOG.with_losses(1000 * LOG.losses - 5000))
    np.testing.assert_allclose(one.predict_proba(X), other.predict_proba(X), atol=0.01)


def test_the_mean_weight_rises_with_the_translation():
    noise = LOG.with_losses(np.random.default_rng(0).random(len(LOG)))
    net = learner(start="zero", batch_size=16)
    weights = [net.set_params(translation=b).fit(noise).mean_weight_ for b in (-1, 2)]
    assert weights[0] < 0.95 and weights[1] > 1.05


def test_label_vectors():
    labels = (X > 0).astype(int)
    net = learner(epochs=20).fit(make_log(X, labels, np.full(X.shape, 0.5), passes=2))
    assert greedy_loss(net, X, labels) < 0.3  # the logger's is 1.5


@pytest.mark.parametrize("log", [LOG[:1], LOG.with_losses(np.ones(len(LOG)))])
def test_degenerate_logs_give_probabilities(log):
    proba = learner(variance_penalty=1, epochs=2).fit(log).predict_proba(X)
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_other_settings_or_data_never_resume_a_checkpoint(tmp_path):
    net = learner(translation=0.5, start="zero", epochs=1, checkpoint_dir=tmp_path)
    changes = [{}, {"translation": 0.6}, {"variance_penalty": 1}, {"l2_penalty": 0.1}, {"clip": 2}]
    changes += [{"epochs": 2}, {"random_state": 1}, {"solver": "sgd"}, {"augment": torch.neg}]
    for change in [*changes, {}]:
        clone(net).set_params(**change).fit(LOG)
    net.fit(LOG.with_losses(1 - LOG.losses))
    assert len(list(tmp_path.iterdir())) == len(changes) + 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": "resnet50"}, "Pass 'resnet20', 'small' or"),
        ({"network": "resnet20"}, r"each context has shape \(3,\)"),
        ({"network": nn.Linear(3, 7)}, "Change its last layer"),
        ({"network": nn.Linear(5, 3)}, "cannot take contexts"),
        ({"network": nn.Identity()}, "no trainable"),
        ({"augment": crop_and_flip}, "needs pictures"),
        ({"augment": True}, "Give crop_and_flip"),
        ({"epochs": 0}, "epochs is 0"),
        ({"variance_penalty": -1}, "variance_penalty is -1"),
        ({"translation": []}, "translation is"),
        ({"standardize_scores": True, "batch_size": 1}, "Raise batch_size"),
        ({"device": "abacus"}, "not here"),
        ({"solver": "sgd", "learning_rate": 1e30}, "diverged"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        learner(**settings).fit(LOG)


def test_bad_contexts_are_named():
    with pytest.raises(NotFittedError):
        learner().predict(X)
    with pytest.raises(ValueError, match="toarray"):
        learner().fit(BanditLog(sparse.csr_array(X), Y, Y, np.ones(600)))
    with pytest.raises(ValueError, match=r"the log's had \(3,\)"):
        learner(epochs=1).fit(LOG).predict(X[:, :2])


class Viewer(nn.Module):
    """As many tutorials write it: .view needs the usual memory layout."""

    def __init__(self, channels):
        super().__init__()
        self.convolve, self.score = nn.Conv2d(channels, 4, 3), nn.Linear(4 * 6 * 6, 3)

    def forward(self, x):
        return self.score(self.convolve(x).view(len(x), -1))


def picture_log(channels=3):
    X = np.random.default_rng(0).integers(100, size=(90, channels, 8, 8), dtype=np.uint8)
    y = np.arange(90) % 3
    X += (70 * y).astype(np.uint8)[:, None, None, None]
    return make_log(X, y, np.full((90, 3), 1 / 3), passes=3), X, y


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "augment", [crop_and_flip, lambda x: x.to(memory_format=torch.channels_last)]
)
def test_any_module_trains_after_any_augmentation(channels, augment):
    log, X, _ = picture_log(channels)
    net = learner(network=Viewer(channels), augment=augment, translation=0.8, epochs=2).fit(log)
    assert net.predict_proba(X).std() > 0


def test_bfloat16_trains_and_float32_predicts(monkeypatch):
    log, X, _ = picture_log()
    network, seen = Viewer(3), set()
    network.register_forward_hook(lambda net, _, out: seen.add((net.training, out.dtype)))
    monkeypatch.setattr(devices, "has_bfloat16", lambda device: True)
    learner(network=network, translation=0.8, epochs=1).fit(log).predict(X)
    assert seen == {(True, torch.bfloat16), (False, torch.float32)}


def test_standardised_scores_bring_a_dead_action_back():
    for seed in range(3):
        used = []
        for standardize_scores in False, True:
            net = learner(start="zero", translation=0.8, batch_size=16, random_state=seed)
            net.network[-1].bias.data[2] = -30
            net.set_params(standardize_scores=standardize_scores).fit(LOG)
            used.append(len(set(net.predict(X))))
        assert used == [2, 3] and greedy_loss(net, X, Y) < 0.1
    assert net.predict_proba(X[:1]) == pytest.approx(net.predict_proba(X)[:1], abs=1e-4)
