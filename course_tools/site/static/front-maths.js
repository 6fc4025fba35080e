// The front page's learner: CRM(ThresholdPolicies(), λ1, translation=1), which is ERM at λ1 = 0.
// A rule is a string of 20 digits: its action in each band of severity.

/** Every rule's IPS estimate of the risk, and its standard error. */
function judgeRules(rules, patients) {
  const n = patients.length;
  return rules.map((rule, index) => {
    let sum = 0, squares = 0;
    for (const { severity, action, loss, propensity } of patients) {
      const agrees = +rule[Math.min(Math.floor(severity * 20), 19)] === action;
      const term = agrees ? (loss - 1) / propensity : 0;
      sum += term;
      squares += term ** 2;
    }
    const variance = Math.max(squares - sum ** 2 / n, 0) / (n - 1);
    return { index, estimate: sum / n + 1, stdError: Math.sqrt(variance / n) };
  });
}

/** The judged rule with the least estimate + λ1 · standard error. The first of equals wins. */
function chooseRule(judged, penalty) {
  const scores = judged.map(({ estimate, stdError }) => estimate + penalty * stdError);
  const least = Math.min(...scores), rounding = 1e-10 * (Math.max(...scores) - least);
  return judged[scores.findIndex((score) => score <= least + rounding)];
}
