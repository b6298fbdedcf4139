"""How often the rule for costs errs, by simulation: `python tests/cost_rule.py [REPEATS]`.

Nothing is timed. The rule and the schedule are the real ones, and the log ratios of pairs of fits are drawn: Student's
t with 3 degrees of freedom times the noise of a pair, plus a normal error for each session's processes, half of whose
variance all entries share. Each entry has a training and a prediction time.
"""

import sys

import numpy as np

from boosters_eval.builds.costs import SCHEDULE, is_settled, status_of
from boosters_eval.stats.ratios import ratio_of_sessions

MACHINES = {"quiet": (0.02, 0.01), "shared": (0.05, 0.02), "busy": (0.1, 0.03)}


def comparison(rng, slowdowns, pair_noise, process_noise):
    """Whether a comparison fails, and its number of sessions. `slowdowns` has a row for each entry."""
    n_costs, still_open, failed = 3 * len(slowdowns), np.arange(len(slowdowns)), False
    sessions, turns = [], []
    while len(still_open) and len(sessions) < SCHEDULE.most:
        turns.append(SCHEDULE.most_turns(len(still_open)))
        pairs = pair_noise * rng.standard_t(3, (*slowdowns.shape, turns[-1]))
        luck = process_noise * (rng.normal() + rng.normal(size=slowdowns.shape)) / np.sqrt(2)
        sessions.append(np.log1p(slowdowns) + luck + np.median(pairs, axis=-1))
        for entry in still_open if len(sessions) in SCHEDULE.looks else ():
            ratios = [ratio_of_sessions(logs, turns) for logs in np.array(sessions)[:, entry].T]
            if len(sessions) == SCHEDULE.most or all(is_settled(ratio, 0.1, n_costs) for ratio in ratios):
                failed |= any(status_of(ratio, 0.1, n_costs) == "regression" for ratio in ratios)
                still_open = still_open[still_open != entry]
    return failed, len(sessions)


def rates(n_entries, n_slower, slowdown, machine, repeats):
    """The share of comparisons that fail, and their mean number of sessions."""
    rng, slowdowns = np.random.default_rng(0), np.zeros((n_entries, 2))
    slowdowns[:n_slower, 0] = slowdown
    return np.mean([comparison(rng, slowdowns, *MACHINES[machine]) for _ in range(repeats)], axis=0)


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    for machine in MACHINES:
        for n in (1, 20):
            cases = {"equal": (0, 0), "all 5% slower": (n, 0.05), "all 20%": (n, 0.2), "one 20%": (1, 0.2)}
            found = {name: rates(n, *case, machine, repeats) for name, case in cases.items()}
            print(f"{machine}, {n} entries:", "; ".join(f"{k} {p:.3f} in {s:.1f}" for k, (p, s) in found.items()))
