"""The stored POEM study: what the docs say of it, and that it can be made again."""

import numpy as np
import pytest
from prose import says, table
from pytest import approx

from course_tools.studies.poem import ROWS
from course_tools.studies.poem_methods import PENALTIES
from course_tools.studies.poem_protocol import run_cell
from course_utils.results import load_result

DATASETS = ["scene", "yeast", "tmc", "reuters"]
TABLES = {name: load_result(f"poem_table_{name}") for name in DATASETS}
EXPECTED = {name: table["expected_loss"] for name, table in TABLES.items()}
GREEDY = {name: table["greedy_loss"] for name, table in TABLES.items()}


def curve(knob, method, measure="expected_loss"):
    points = load_result("poem_curves_reuters")["curves"][knob]
    return np.array([point[measure][method] for point in points])


@pytest.mark.parametrize("name", ["scene", "yeast"])
def test_the_paper_reproduces_and_the_defaults_beat_its_best(name):
    ours, published = EXPECTED[name], TABLES[name]["published"]
    assert TABLES[name]["runs"] == 10
    assert ours["logger"] == approx(published["logger"], rel=0.05)
    assert ours["poem"] <= 1.03 * published["poem"]
    assert ours["poem_default"] < published["norm_poem"]


def test_on_reuters_the_papers_recipe_drops_three_topics_and_the_defaults_none():
    rates, truth = TABLES["reuters"]["label_rates"], TABLES["reuters"]["true_label_rates"]
    assert sorted(rates["poem"])[2] < 0.001
    assert rates["poem_default"] == approx(truth, abs=0.05)
    assert EXPECTED["reuters"]["poem_default"] <= 0.35


@pytest.mark.parametrize(
    ("name", "target"), [("scene", 0.76), ("yeast", 2.95), ("tmc", 1.56), ("reuters", 0.23)]
)
def test_who_wins(name, target):
    greedy = GREEDY[name]
    assert greedy["best"] <= min(target, 1.025 * greedy["supervised"])
    assert greedy["best"] < greedy["model_the_world"] < greedy["poem_default"] < greedy["logger"]
    assert (greedy["poem_default"] > 0.95 * greedy["logger"]) == (name in ("yeast", "tmc"))
    assert (greedy["logger"] < EXPECTED[name]["poem"]) == (name != "reuters")
    assert (TABLES[name]["p_value_against_ips"]["poem"] < 0.05) == (name == "tmc")


@pytest.mark.parametrize("name", ["scene", "yeast", "reuters"])
def test_the_ablation(name):
    loss = load_result(f"poem_ablation_{name}")["expected_loss"]
    assert loss["rescaled"] > loss["centred"] > loss["poem_default"]
    assert (loss["rescaled"] < loss["poem"]) == (name == "reuters")
    assert loss["poem_default"] < 0.9 * loss["from_logger"]
    assert loss["no_variance_penalty"] == approx(loss["poem_default"], rel=0.03)


def test_the_learning_curves():
    poem, model = curve("passes", "poem_default"), curve("passes", "model_the_world")
    assert (np.diff(poem) < 0).all() and poem[-1] < 1.03 * GREEDY["reuters"]["supervised"]
    assert model[0] < poem[0] and poem[-1] < model[-1] > model[1]
    assert min(curve("passes", "ips").min(), curve("passes", "poem").min()) > 0.75
    assert curve("logger_share", "poem_default").max() < 0.3
    greedy_logger = curve("logger_share", "logger", "greedy_loss")[-1]
    ips, papers_poem = curve("logger_share", "ips")[-1], curve("logger_share", "poem")[-1]
    assert ips > 2 * greedy_logger
    assert ips > papers_poem > 1.5 * greedy_logger
    cold = {m: curve("temperature", m) for m in ("best", "poem_default", "model_the_world")}
    assert all(losses[0] > 1.3 * losses[2] for losses in cold.values())
    assert max(cold, key=lambda method: cold[method][0]) == "model_the_world"
    passes, share, heat = load_result("poem_curves_reuters")["curves"].values()
    points = *passes, share[0], share[2], heat[0], heat[1], heat[3]
    table("docs/poem-study.md", "| Log |", [[*p["greedy_loss"].values()] for p in points])


def test_the_sweep_of_the_variance_penalty():
    scene, yeast = (load_result(f"poem_penalty_{name}") for name in ("scene", "yeast"))

    def best(log, recipe):
        return min((f"{recipe}_{penalty}" for penalty in PENALTIES[1:]), key=log["change"].get)

    def gains(log):
        return {m for m, change in log["change"].items() if change < -2 * log["change_se"][m]}

    rows = []
    for log in [*scene["logs"].values(), *yeast["logs"].values()]:
        methods = best(log, "bare"), "poem", best(log, "safeguarded"), "poem_default"
        rows.append([(log["change"][m], log["change_se"][m]) for m in methods])
        assert not any(m.startswith(("safeguarded", "poem_default")) for m in gains(log))
    table("docs/poem-study.md", "| Change in loss |", rows)
    assert not any(map(gains, yeast["logs"].values()))
    hard = scene["logs"]["short and sharp"]["expected_loss"]
    says("docs/poem-study.md", "the paper's recipe from {} to {}", hard["bare_0"], hard["bare_10"])


def test_the_noise_study():
    page, rows = "docs/poem-study.md", ROWS["noise"].split()
    digits, news = (
        [*load_result(f"poem_noise_{n}")["logs"].values()] for n in ("digits", "reuters")
    )
    for header, logs in (("| Digits, error", digits), ("| Reuters, Hamming", news)):
        cells = [[(g["greedy_loss"][m], g["greedy_loss_se"][m]) for g in logs] for m in rows]
        table(page, header, cells)

    def wins(log, rival):
        return np.less(*(log["greedy_losses"][m] for m in ("plain_searched", rival))).sum()

    tenth = [digits[1]["greedy_loss"][m] for m in ("plain_searched", "plain_0", "logger")]
    says(page, "POEM errs on {},** against {} for IPS alone and {}", *tenth)
    says(page, "on {} of 20 logs at 10%, and on {}", *(wins(g, "plain_0") for g in digits[1:]))
    says(page, "beats it on {} of 20", wins(digits[2], "tuned_model"))
    assert [wins(log, "plain_0") for log in news] == [2, 2, 0]
    assert all(np.count_nonzero(log["label_rates"]["plain_0"]) == 1 for log in news)


def test_the_docs_pages_tables():
    def cell(result, method):
        published = [result["published"][method]] if method in result["published"] else []
        return [result["expected_loss"][method], result["expected_loss_se"][method], *published]

    methods = list(GREEDY["scene"])
    rows = [sum((cell(result, method) for result in TABLES.values()), []) for method in methods]
    robust = [load_result(f"poem_dr_{name}") for name in ("scene", "reuters")]
    place = methods.index("model_the_world")
    rows.insert(place, sum((cell(result, "poem_dr") for result in robust), []))
    table("docs/poem-study.md", "| Expected loss |", rows)
    rows = [[GREEDY[name][method] for name in DATASETS] for method in methods]
    rows.insert(place, [result["greedy_loss"]["poem_dr"] for result in robust])
    table("docs/poem-study.md", "| Greedy loss |", rows)
    for result in robust:
        loss = result["expected_loss"]
        assert loss["model_the_world"] < loss["poem_dr"] < loss["poem_default"]
        assert loss["logger"] == EXPECTED[result["dataset"]]["logger"], "the same logs"

    ablations = [load_result(f"poem_ablation_{name}") for name in ("scene", "yeast", "reuters")]
    shown_above = "logger", "poem", "poem_default", "best"
    steps = [step for step in ablations[0]["expected_loss"] if step not in shown_above]
    rows = [[(a["expected_loss"][s], a["greedy_loss"][s]) for a in ablations] for s in steps]
    table("docs/poem-study.md", "| Expected (greedy) loss |", rows)
    for ablation in ablations:
        ours = [ablation["expected_loss"][method] for method in shown_above]
        assert ours == approx([EXPECTED[ablation["dataset"]][m] for m in shown_above], abs=0.001)


def test_the_docs_pages_sentences():
    p = {name: result["p_value_against_ips"]["poem"] for name, result in TABLES.items()}
    says("docs/poem-study.md", "paired t-test, p = {})", p.pop("tmc"))
    assert min(p.values()) > 0.15
    news, supervised = EXPECTED["reuters"], GREEDY["reuters"]["supervised"]
    says("docs/poem-study.md", "Hamming loss from {} to {}", news["logger"], news["poem"])
    says(
        "docs/poem-study.md",
        "reaches {},** where full supervision has {}",
        news["poem_default"],
        supervised,
    )
    rates = TABLES["reuters"]["label_rates"]["poem_default"], TABLES["reuters"]["true_label_rates"]
    says(
        "docs/poem-study.md",
        "within {} of its",
        np.ceil(100 * abs(np.subtract(*rates)).max()) / 100,
    )
    gains = [1 - GREEDY[name]["poem_default"] / GREEDY[name]["logger"] for name in ("yeast", "tmc")]
    says("docs/poem-study.md", "only by {} on Yeast and {} on TMC", *gains)


def test_the_readmes_headline():
    news = (EXPECTED["reuters"][name] for name in ("logger", "poem", "poem_default"))
    says("README.md", "the logger's {} wrong topics a story to {}, and to {} with", *news)
    digits = load_result("poem_noise_digits")["logs"]["noise 10%"]["greedy_loss"]
    says("README.md", "errs on {} of handwritten digits", digits["plain_searched"])
    says("README.md", "against {} for IPS alone and {} for", digits["plain_0"], digits["logger"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "runs", "method"),
    [
        *(("scene", 10, method) for method in ("logger", "poem_default", "best")),
        ("yeast", 10, "best"),
        ("reuters", 1, "poem_default"),
    ],
)
def test_todays_code_still_gives_the_stored_result(name, runs, method, real_data):
    real_data(name)
    losses = [run_cell(name, seed, method)["expected_loss"] for seed in range(runs)]
    assert np.mean(losses) == approx(EXPECTED[name][method], rel=0.03)
