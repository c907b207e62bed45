"""A comparison of two systems, in words and as rows."""

from phasevox.scoring.comparison import MIN_SPEAKERS, Change, Comparison, Measure

NAMES: dict[Measure, str] = {"eer": "EER", "min_dcf": "minDCF", "identification_error": "identification error"}
HEADER = ["measure", "before", "after", "change", "95% interval"]


def verdict(subject: str, comparison: Comparison, primary: Measure, *, if_it_helped: str = "") -> str:
    """One sentence on the primary measure, or on the EER where the trials do not allow that one."""
    measure = primary if primary in comparison.changes else "eer"
    change = comparison.changes[measure]
    went = f"the {NAMES[measure]} went from {_value(measure, change.before)} to {_value(measure, change.after)}"
    if change.interval is None:
        return (
            f"{comparison.speakers} speakers cannot tell whether {subject} helped ({MIN_SPEAKERS} are needed): {went}."
        )
    low, high = change.interval
    if low == high == 0:
        return f"This data cannot tell whether {subject} helped: {went}, and no choice of its speakers shows a change."
    if low <= 0 <= high:
        smallest = _points(measure, (high - low) / 2, "") + ("" if measure == "min_dcf" else " points")
        return (
            f"This data cannot tell whether {subject} helped: {went}, and it cannot detect a change under {smallest}."
        )
    finding, caveat = ("helped", if_it_helped) if high < 0 else ("hurt", "")
    return (
        f"{subject.capitalize()} {finding}: {went} (95% interval of the change, {_interval(measure, change)}){caveat}."
    )


def rows(comparison: Comparison) -> list[list[str]]:
    return [
        [NAMES[m], _value(m, own.before), _value(m, own.after), _points(m, own.after - own.before), _interval(m, own)]
        for m, own in comparison.changes.items()
    ]


def _value(measure: Measure, value: float) -> str:
    return f"{value:.3f}" if measure == "min_dcf" else f"{value:.2%}"


def _points(measure: Measure, change: float, sign: str = "+") -> str:
    return f"{change:{sign}.3f}" if measure == "min_dcf" else f"{100 * change:{sign}.2f}"


def _interval(measure: Measure, change: Change) -> str:
    return " to ".join(_points(measure, end) for end in change.interval) if change.interval else "too few speakers"
