"""The PyTorch pieces: the objective against NumPy's, the networks, and checkpoints."""

import os
import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from course_utils import BanditLog  # noqa: E402
from course_utils.deep import ResNet20, checkpoints, crop_and_flip, training  # noqa: E402
from course_utils.deep.criteria import TranslatedIPS  # noqa: E402
from course_utils.deep.devices import choose_device  # noqa: E402
from course_utils.deep.optimizers import _orthogonalize  # noqa: E402
from course_utils.deep.policy import TorchPolicy  # noqa: E402
from course_utils.objectives import Objective  # noqa: E402
from course_utils.policies import NetworkPolicy  # noqa: E402

pytestmark = pytest.mark.slow
nn = torch.nn


def random_log(label_vectors=False):
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=(60, 3)) if label_vectors else rng.integers(3, size=60)
    losses, propensities = rng.random(60), rng.uniform(0.05, 0.9, 60)
    ids = np.r_[np.arange(25), rng.integers(25, size=35)]
    return BanditLog(rng.normal(size=(25, 4)), actions, losses, propensities, context_ids=ids)


def twins(log):
    """One two-layer network in NumPy and in PyTorch, and a way to list the latter's as a `w`."""
    policy = NetworkPolicy(log, hidden_layers=(5,))
    policy.w = np.random.default_rng(1).normal(0, 0.5, policy.w.shape)
    network = nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Linear(5, 3))
    for layer, w in zip(network[::2], np.split(policy.w, [25]), strict=True):
        W = torch.tensor(w, dtype=torch.float32).reshape(-1, layer.out_features)
        layer.weight.data, layer.bias.data = W[:-1].T.contiguous(), W[-1].clone()

    def as_w(get):
        parts = [get(p).detach().t() for p in network.parameters()]
        return np.concatenate(parts, axis=None)

    return policy, network, as_w


@pytest.mark.parametrize("label_vectors", [False, True])
@pytest.mark.parametrize(("b", "penalty", "clip"), [(0, 0, None), (0.8, 0, None), (0.8, 2, 1.5)])
def test_loss_and_gradient_equal_the_numpy_objectives(label_vectors, b, penalty, clip):
    log = random_log(label_vectors)
    policy, network, as_w = twins(log)
    log_prob, pull_back = policy.forward(policy.w, policy.batch(log))
    value, gradient = Objective(False, penalty, clip, b)(log_prob, log.losses, log.propensities)

    criterion = TranslatedIPS(log.with_losses(log.losses - b), penalty, clip)
    scores = network(torch.tensor(log.contexts, dtype=torch.float32))
    criterion.begin_epoch(lambda rows: scores.detach()[rows])
    loss = criterion(scores, torch.arange(len(log))).mean()
    loss.backward()

    assert loss.item() + b == pytest.approx(value, abs=1e-5)
    np.testing.assert_allclose(as_w(lambda p: p.grad), pull_back(gradient), atol=1e-5)


def test_a_training_step_follows_the_numpy_gradient_with_both_penalties():
    log = random_log()
    policy, network, as_w = twins(log)
    log_prob, pull_back = policy.forward(policy.w, policy.batch(log))
    _, gradient = Objective(variance_penalty=2)(log_prob, log.losses, log.propensities)
    is_weight = as_w(lambda p: torch.full_like(p, p.ndim > 1))
    gradient = pull_back(gradient) + 2 * 0.3 * is_weight * policy.w

    recipe = training.Recipe(1, 25, "sgd", learning_rate=0.1, l2_penalty=0.3, seed=0)
    table, ids = log.distinct
    training.train(network, TranslatedIPS(log, 2, None), torch.tensor(table).float(), ids, recipe)

    step = recipe.rate(0.5) * 1.9 * gradient  # Nesterov's first step is 1 + momentum gradients
    np.testing.assert_allclose(as_w(lambda p: p), policy.w - step, atol=1e-5)


def test_the_exact_snips_objective_has_the_same_gradient_through_pytorch():
    log = random_log()
    policy, network, _ = twins(log)
    results = []
    for each in policy, TorchPolicy(log, network, torch.device("cpu"), standardize=False):
        log_prob, pull_back = each.forward(each.w, each.batch(log))
        value, gradient = Objective(True, 1.0)(log_prob, log.losses, log.propensities)
        results.append([value, *pull_back(gradient)[np.argsort(each.w)]])  # the layouts differ
    np.testing.assert_allclose(*results, atol=1e-5)


def test_an_epoch_shows_each_row_once_beside_its_own_context():
    ids = random_log().distinct[1]
    recipe = training.Recipe(1, 8, "sgd", 0.1, 0, seed=0)
    batches = list(training.batches(ids, torch.zeros(25), recipe, 0, 4))
    assert sorted(torch.cat([rows for _, rows, _ in batches]).tolist()) == list(range(60))
    assert sorted(len(contexts) for contexts, _, _ in batches) == [6, 6, 6, 7]
    for contexts, rows, places in batches:
        assert contexts[places].tolist() == ids[rows].tolist()


def test_resnet20_has_the_published_number_of_parameters():
    network = ResNet20()
    assert sum(w.numel() for w in network.parameters()) == 269_722
    assert network(torch.zeros(2, 3, 32, 32)).shape == (2, 10)


@pytest.mark.parametrize("shape", [(16, 72), (32, 9)])
def test_muon_evens_out_singular_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(_orthogonalize(matrix * torch.linspace(0.2, 1, shape[1])))
    assert values.min() > 0.6 and values.max() < 1.3


def test_crop_and_flip_gives_every_shift_and_mirror_and_nothing_else():
    picture = np.arange(1, 61, dtype=np.uint8).reshape(3, 4, 5)
    padded = np.pad(picture, [(0, 0), (1, 1), (1, 1)])
    crops = [padded[:, i : i + 4, j : j + 5] for i in range(3) for j in range(3)]
    torch.manual_seed(0)
    made = crop_and_flip(torch.tensor(picture).expand(500, -1, -1, -1), shift=1)
    assert {p.tobytes() for p in made.numpy()} == {
        crop[:, :, ::way].tobytes() for crop in crops for way in (1, -1)
    }


def test_the_fastest_device_present_is_chosen(monkeypatch):
    for cuda, mps, expected in (True, True, "cuda"), (False, True, "mps"), (False, False, "cpu"):
        monkeypatch.setattr(torch.cuda, "is_available", lambda cuda=cuda: cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda mps=mps: mps)
        assert choose_device().type == expected
    with pytest.raises(ValueError, match="'cuda' is not here. Choose from: auto, cpu"):
        choose_device("cuda")


def test_a_failed_save_leaves_the_old_checkpoint_whole(tmp_path, monkeypatch):
    def full_disk(state, file):
        file.write(b"half")
        raise OSError("No space left on device")

    checkpoints.save_checkpoint(tmp_path / "a.pt", {"step": 1})
    monkeypatch.setattr(torch, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        checkpoints.save_checkpoint(tmp_path / "a.pt", {"step": 2})
    assert checkpoints.load_checkpoint(tmp_path / "a.pt")["step"] == 1
    assert os.listdir(tmp_path) == ["a.pt"]


def test_a_gpus_random_state_is_saved_and_put_back(tmp_path, monkeypatch):
    """PyTorch's "meta" device stands in for the card."""
    card = mock.Mock(**{"get_rng_state.return_value": torch.tensor([7])})
    monkeypatch.setattr(torch, "get_device_module", lambda device: card)
    for _ in "saved", "resumed":
        run = checkpoints.Run([], 0, torch.zeros(1, device="meta"))
        run.resume(tmp_path / "a.pt")
        run.save()
    card.set_rng_state.assert_called_once_with(torch.tensor([7]), torch.device("meta"))


def test_bad_checkpoints_are_refused_and_run_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path = tmp_path / "a.pt"
    torch.save({"version": 1, "step": MakesAFolder()}, path)
    whole = path.read_bytes()
    for content in whole, whole[:-40], b"", b"some text", pickle.dumps([1], 2):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged.*Delete it"):
            checkpoints.load_checkpoint(path)
    assert not (tmp_path / "ran").exists()
    torch.save({"version": checkpoints.VERSION + 1}, path)
    with pytest.raises(ValueError, match="Update the course"):
        checkpoints.load_checkpoint(path)


FIT = """
import os
import numpy as np, torch
from torch import nn
from course_utils import BanditLog
from course_utils.deep import BanditNet, crop_and_flip, training

def fit(folder, progress=None):
    rng = np.random.default_rng(0)
    X = rng.integers(256, size=(60, 1, 8, 8), dtype=np.uint8)
    log = BanditLog(X, rng.integers(3, size=60), rng.random(60), np.full(60, 1 / 3))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = nn.Sequential(
        nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.Dropout(0.2), nn.Flatten(), nn.Linear(72, 3)
    )
    net = BanditNet(1.0, network=network, translation=[0.5, 0.9], augment=crop_and_flip, epochs=6,
                    batch_size=16, device="cpu", checkpoint_dir=folder, progress=progress)
    return net.fit(log)
"""


def test_a_killed_run_resumes_to_the_same_result(tmp_path):
    die = "training.SECONDS_BETWEEN_CHECKPOINTS = 0\n"
    die += f"fit({str(tmp_path)!r}, lambda done: done > 0.69 and os._exit(9))"
    assert subprocess.run([sys.executable, "-c", FIT + die], timeout=600).returncode == 9

    scope, steps = {}, []
    exec(FIT, scope)
    resumed, unbroken = scope["fit"](tmp_path, steps.append), scope["fit"](None)

    assert 5 < len(steps) < 15  # of 30: it neither started again nor had finished
    assert resumed.search_ == unbroken.search_
    assert resumed.history_ == unbroken.history_
    for one, other in zip(resumed.candidates_, unbroken.candidates_, strict=True):
        np.testing.assert_array_equal(one.w, other.w)
