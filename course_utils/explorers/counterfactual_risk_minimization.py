"""Lesson 05's explorer: charge each rule for its standard error and for its class's size."""

from types import SimpleNamespace

from course_utils.explorers import controls
from course_utils.explorers._clinic import DOCTOR, OPENING_SEED, RULES, Ward
from course_utils.explorers._own_function import OwnFunction
from course_utils.explorers.shell import Explorer
from course_utils.learners import CRM, ERM
from course_utils.plots.clinic import SEVERITIES
from course_utils.plots.counterfactual_risk_minimization import ChoicePlot


def _choice(
    ward: Ward,
    n: int,
    variance_penalty: float,
    capacity_penalty: float,
    seed: int = OPENING_SEED,
    learner: OwnFunction | None = None,
) -> SimpleNamespace:
    """Every rule's place in the trade-off on one log, with the picks of ERM and of CRM."""
    log, risks = ward.sample(n, seed), ward.risks
    erm = ERM(RULES, translation=1).fit(log)
    crm = CRM(RULES, variance_penalty, capacity_penalty, translation=1).fit(log)
    baselines, own = {}, None
    if learner:
        policy = learner(log)
        baselines[learner.name] = ward.world.risk(policy)
        own = policy(SEVERITIES[:, None]).argmax(axis=1)
    if ward.has_own_logger:
        baselines["the logger"] = ward.doctor_risk
    else:
        baselines["greedy doctor"] = Ward(ward.preference, temperature=0, floor=0).doctor_risk
    return SimpleNamespace(
        log=log,
        variance_penalty=variance_penalty,
        heights=crm.scores_ - variance_penalty * crm.std_errors_,  # estimate + λ2·C
        std_errors=crm.std_errors_,
        risks=risks,
        erm=erm.best_index_,
        crm=crm.best_index_,
        erm_rule=RULES[erm.best_index_],
        crm_rule=RULES[crm.best_index_],
        baselines=baselines,  # true risks by name: any learner of the user's, then one rival
        own=own,  # the favourite of the user's policy at each of `SEVERITIES`
    )


explore_crm = Explorer(
    name="explore_crm",
    compute=_choice,
    make_world=Ward,
    plot=ChoicePlot,
    rival_plot=ChoicePlot,
    controls=[
        *DOCTOR,
        controls.log_size(),
        controls.variance_penalty(2.0, (0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0)),
        controls.capacity_penalty(0.0, (0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 20.0)),
    ],
    presets={
        "A little caution": {},
        "Timid": {"variance_penalty": 50.0},
        "Simple rules only": {"capacity_penalty": 10.0},
    },
    frames={
        "preference": ("sensible", "misguided", "uniform"),
        "temperature": (0.1, 0.5),
        "variance_penalty": (0, 1, 2, 5, 50),
        "capacity_penalty": (0, 10),
        "n": (200, 1000),
    },
    alt="Left: every rule's estimate against its standard error. With no capacity penalty, ERM "
    "picks the lowest point. CRM picks the point that a tilted line touches first, which has a "
    "smaller error. Middle: both rules drawn as paths through the logged patients. Right: bars "
    "for their true risks, with a line for the greedy doctor's.",
    size=(9.6, 3.9),
)
