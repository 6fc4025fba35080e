"""The stored BanditNet runs: where they came from, and the pictures that they name."""

import argparse
import io
import json
import shlex
from dataclasses import asdict

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from prose import says, table

from course_tools.studies import banditnet
from course_utils.datasets import load_dataset
from course_utils.plots.logged_pictures import plot_changed_answers, plot_logged_pictures
from course_utils.plots.stored_runs import RunView, RunViewPlot
from course_utils.results import load_result

SEEDS = "cifar10", "cifar10-seed1", "cifar10-seed2"
PAGE = "docs/banditnet-study.md"


def shown(still):
    return np.array([image.get_array() for axes in still.figure.axes for image in axes.images])


@pytest.mark.parametrize("dataset", ["digits", "fashion-mnist", *SEEDS, "cifar10-resnet20"])
def test_a_stored_run_is_what_its_command_asks_for_and_adds_up(dataset):
    run, parser = load_result(f"banditnet-{dataset}"), argparse.ArgumentParser()
    banditnet.add_arguments(parser)
    budget = banditnet._budget(parser.parse_args(shlex.split(run["command"])[3:]))
    assert json.loads(json.dumps(asdict(budget))) == run["budget"]

    errors, pictures = run["test_error"], run["pictures"]
    chosen = min(run["by_translation"], key=lambda row: row["held_out_score"])
    assert chosen["translation"] == run["translation"]
    assert chosen["test_error"] == errors["banditnet"] == run["by_log_size"][-1]["test_error"]
    gained = (pictures["fixed"]["count"] - pictures["broken"]["count"]) / run["test_size"]
    assert gained == pytest.approx(errors["logger"] - errors["banditnet"])
    logged = pictures["logged"]
    assert np.not_equal(logged["action"], logged["label"]).tolist() == logged["loss"]


def test_several_seeds_are_drawn_as_their_mean_with_a_tick_for_each():
    run = load_result("banditnet-cifar10")
    rows = [row | {"test_error": row["test_error"] + 0.1} for row in run["by_translation"]]
    errors = np.array([row["test_error"] for row in run["by_translation"]])
    figure = Figure()
    view = RunView(run, "test_error", 0.9, repeats=(run | {"by_translation": rows},))
    RunViewPlot(figure).update(view)
    drawn = [list(line.get_ydata()) for line in figure.axes[0].lines]
    assert pytest.approx(list(errors + 0.05)) in drawn
    assert pytest.approx([*errors, *(errors + 0.1)]) in drawn


def test_pictures_are_found_in_any_order_and_never_guessed():
    run, data = load_result("banditnet-digits"), load_dataset("digits")
    backwards = data._replace(X_train=data.X_train[::-1], y_train=data.y_train[::-1])
    pictures = shown(plot_logged_pictures(run, data))
    assert pictures.shape == (16, 8, 8)
    np.testing.assert_array_equal(shown(plot_logged_pictures(run, backwards)), pictures)
    with pytest.raises(ValueError, match=r"Pass load_dataset\('digits'\)"):
        plot_changed_answers(run, data._replace(X_test=1 - data.X_test))
    with pytest.raises(ValueError, match=r"Pass load_dataset\('cifar10'\)"):
        plot_logged_pictures(load_result("banditnet-cifar10"), data)


@pytest.mark.slow
def test_cifar_pictures_are_found_in_a_copy_that_was_compressed_otherwise(real_data):
    def recompress(picture):
        file = io.BytesIO()
        Image.fromarray(picture.transpose(1, 2, 0)).save(file, "jpeg", quality=60)
        return np.asarray(Image.open(file)).transpose(2, 0, 1)

    run, data = load_result("banditnet-cifar10"), real_data("cifar10")
    X = np.stack([recompress(picture) for picture in data.X_test[::-1]])
    other = data._replace(X_test=X, y_test=data.y_test[::-1])
    ours, theirs = (shown(plot_changed_answers(run, each)).astype(int) for each in (data, other))
    assert 0 < np.abs(ours - theirs).mean(axis=(1, 2, 3)).max() < 10  # unrelated ones give 60


def test_without_the_pictures_their_names_stand_in():
    run = load_result("banditnet-cifar10")
    shown = [
        t.get_text() for axes in plot_logged_pictures(run, None).figure.axes for t in axes.texts
    ]
    assert shown == [f"shows:\n{run['labels'][i]}" for i in run["pictures"]["logged"]["label"]]


def test_the_studys_page_gives_the_stored_figures():
    columns = [
        [load_result(f"banditnet-{name}") for name in names]
        for names in (SEEDS, ["fashion-mnist"], ["digits"])
    ]
    seeds, runs = columns[0], [column[0] for column in columns]
    kinds = "test_error", "expected_test_error"

    def method(runs, name):
        return [np.mean([run[kind][name] for run in runs]) for kind in kinds]

    def variant(name):
        rows = [run["by_variant"][name] for run in seeds]
        used = [row["actions_used"] for row in rows]
        return [np.mean([row[kind] for row in rows]) for kind in kinds] + sorted({*used})

    headline = load_result("banditnet-cifar10-resnet20")
    errors = headline["test_error"]
    ours = method(seeds, "banditnet") + sorted({run["actions_used"]["banditnet"] for run in seeds})
    words = "err on {} of CIFAR-10's test pictures. The greedy logger errs on {}, and the same"
    says(PAGE, words, errors["banditnet"], errors["logger"])
    says(PAGE, "with every label on {}.", errors["supervised"])
    model, plain = method(seeds, "model_the_world")[0], variant("plain_scores")[0]
    says(PAGE, "without them too ({} against {})", model, plain)
    assert all(run["test_error"]["ips"] > run["test_error"]["logger"] for run in seeds)
    says("lost_classes", "the error from {} to {}.", variant("paper")[0], variant("sgd")[0])

    rows = [method([headline], name) for name in errors]
    table(PAGE, "| ResNet20 on CIFAR-10 |", rows)
    says(PAGE, "Its b, {}, is the one", runs[0]["translation"])
    rows = [[method(column, name) for column in columns] for name in banditnet.METHODS]
    chosen = [run["translation"] for column in columns for run in column]
    table(PAGE, "| Test error |", [*rows, chosen])
    rows = [*map(variant, ("paper", "plain_scores", "sgd")), ours, variant("warm_up")]
    table(PAGE, "| Recipe |", rows)
    worst = [
        max(np.sqrt(e * (1 - e) / r["test_size"]) for e in r["test_error"].values()) for r in runs
    ]
    says(PAGE, "of up to {} points ({} on the digits)", 100 * worst[0], 100 * worst[2])


def test_the_readme_gives_the_headline():
    errors = load_result("banditnet-cifar10-resnet20")["test_error"]
    says("README.md", "errs on {} of a JPEG copy", errors["banditnet"])
    words = "logger ({}) and full supervision ({})"
    says("README.md", words, errors["logger"], errors["supervised"])
