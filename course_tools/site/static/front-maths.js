// The front page's learner: CRM(ThresholdPolicies(), λ1, translation=1), which is ERM at λ1 = 0.
// A rule is a string of 20 digits: its action in each band of severity.

/** Every rule's IPS estimate of the risk, and its standard error. */
function judgeRules(rules, patients) {
  const n = patients.length;
  const rows = patients.map(({ severity, action, loss, propensity }) => ({
    band: Math.min(Math.floor(severity * 20), 19), action: String(action), term: (loss - 1) / propensity,
  }));
  return rules.map((rule, index) => {
    let sum = 0, squares = 0;
    for (const { band, action, term } of rows) {
      if (rule[band] !== action) continue; // her weight is 0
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
