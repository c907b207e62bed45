"""A comparison of two systems, in words and as rows."""

from phasevox.scoring.comparison import MIN_SPEAKERS, Change, Comparison, Measure

NAMES: dict[Measure, str] = {"eer": "EER", "min_dcf": "minDCF", "identification_error": "identification error"}
EQUIPMENT = "; any gain may be the equipment's, as target trials are not known to cross both sessions and devices"
HEADER = ["measure", "before", "after", "change", "95% interval"]


def verdict(subject: str, comparison: Comparison, primary: Measure, *, caveat: str = "") -> str:
    """One sentence on the primary measure, or on the EER where the trials do not allow that one.

    caveat : what to add unless the subject hurt.
    """
    measure = primary if primary in comparison.changes else "eer"
    change = comparison.changes[measure]
    went = f"the {NAMES[measure]} went from {value(measure, change.before)} to {value(measure, change.after)}"
    unknown = f"cannot tell whether {subject} helped"
    if change.interval is None:
        return f"{comparison.speakers} speakers {unknown} ({MIN_SPEAKERS} are needed): {went}{caveat}."
    low, high = change.interval
    if low == high == 0:
        return f"This data {unknown}: {went}, and no choice of its speakers shows a change{caveat}."
    if low <= 0 <= high:
        smallest = points(measure, (high - low) / 2, "") + ("" if measure == "min_dcf" else " points")
        return f"This data {unknown}: {went}, and it cannot detect a change under {smallest}{caveat}."
    evidence = f"{went} (95% interval of the change, {interval(measure, change)})"
    subject = subject[0].upper() + subject[1:]
    return f"{subject} helped: {evidence}{caveat}." if high < 0 else f"{subject} hurt: {evidence}."


def rows(comparison: Comparison) -> list[list[str]]:
    return [
        [
            NAMES[m],
            value(m, change.before),
            value(m, change.after),
            points(m, change.after - change.before),
            interval(m, change),
        ]
        for m, change in comparison.changes.items()
    ]


def value(measure: Measure, error: float) -> str:
    return f"{error:.3f}" if measure == "min_dcf" else f"{error:.2%}"


def points(measure: Measure, change: float, sign: str = "+") -> str:
    return f"{change:{sign}.3f}" if measure == "min_dcf" else f"{100 * change:{sign}.2f}"


def interval(measure: Measure, change: Change) -> str:
    return " to ".join(points(measure, end) for end in change.interval) if change.interval else "too few speakers"
