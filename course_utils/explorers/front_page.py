"""The explorer of "Changing candidates": two feature maps, judged today and tomorrow."""

import numpy as np

from course_utils.explorers import controls
from course_utils.explorers.shell import Explorer
from course_utils.learners import train_poem
from course_utils.log import BanditLog
from course_utils.plots.front_page import DaysPlot, true_risks
from course_utils.worlds.front_page import FrontPage


def _days(temperature: float, variance_penalty: float, seed: int = 7) -> np.ndarray:
    page = FrontPage(temperature=temperature, random_state=seed)
    log = page.sample(1000)
    columns = log.contexts, log.actions, log.losses, log.propensities
    described = BanditLog(*columns, allowed=log.allowed, action_features=page.features)
    policies = (train_poem(each, variance_penalty, 1e-4, 1) for each in (log, described))
    return true_risks(page, *policies)


explore_front_page = Explorer(
    name="explore_front_page",
    compute=_days,
    plot=DaysPlot,
    controls=[controls.temperature(0.05), controls.variance_penalty(2.0)],
    presets={
        "No caution": {"variance_penalty": 0.0},
        "Timid": {"variance_penalty": 20.0},
        "Curious editor": {"temperature": 1.0},
    },
    frames={"variance_penalty": (0, 2, 20), "temperature": (0.05, 0.2, 1)},
    alt="True risks on today's stories and on tomorrow's, for two policies learned from one log. "
    "A block per story is level with chance tomorrow. Shared features still beat the logger.",
    trains=True,
)
