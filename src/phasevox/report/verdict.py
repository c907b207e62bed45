"""A comparison of two systems, in words and as rows."""

import math

from phasevox.scoring.comparison import MIN_SPEAKERS, Change, Comparison, Measure

NAMES: dict[Measure, str] = {"eer": "EER", "min_dcf": "minDCF", "identification_error": "identification error"}
EQUIPMENT = " Any gain may be the equipment's, as target trials are not known to cross both sessions and devices."
HEADER = ["measure", "before", "after", "change", "95% interval"]
MIN_ERRORS = 10
POWER = 2.8 / 1.96  # an interval must be this much narrower than a change, to show it four times in five
WORTH_FINDING = 0.1  # of the error


def verdict(subject: str, comparison: Comparison, primary: Measure, *, caveat: str = "") -> str:
    """A few sentences on the primary measure, or on the EER where the trials do not allow that one.

    caveat : what to add if the subject helped.
    """
    measure = judged_by(comparison, primary)
    change, capitalised = comparison.changes[measure], subject[0].upper() + subject[1:]
    went = f"the {NAMES[measure]} went from {value(measure, change.before)} to {value(measure, change.after)}"
    if change.interval is None:
        return (
            f"{comparison.speakers} speakers cannot tell whether {subject} helped ({MIN_SPEAKERS} are needed): {went}."
        )
    if change.interval == (0, 0):
        return f"{capitalised} changed no score: {went}."
    if change.errors < MIN_ERRORS:
        needed = _rounded(comparison.speakers * 10 * MIN_ERRORS / max(change.errors, 1))
        return (
            f"There are too few errors to tell whether {subject} helped: {went}, and neither system made more than "
            f"{change.errors}. It would take harder trials, or {needed} speakers or more."
        )
    low, high = change.interval
    ends = " and ".join(_in_words(measure, end) for end in change.interval)
    evidence = f"{went}. With 95% confidence, the true change is between {ends}."
    if high < 0 or low > 0:
        return f"{capitalised} helped: {evidence}{caveat}" if high < 0 else f"{capitalised} hurt: {evidence}"
    seen, least = abs(change.after - change.before), WORTH_FINDING * max(change.before, change.after)
    needed = _rounded(comparison.speakers * max((POWER * (high - low) / 2 / max(seen, least)) ** 2, 2))
    advice = f"About {needed} speakers would settle a change of {'this size' if seen >= least else 'a tenth'}."
    if max(-low, high) < least:
        advice = "Any change is under a tenth of the error."
    return f"This data cannot tell whether {subject} helped: {evidence} {advice}"


def judged_by(comparison: Comparison, primary: Measure) -> Measure:
    return primary if primary in comparison.changes else "eer"


def has_helped(change: Change) -> bool:
    return bool(change.interval and change.interval[1] < 0 and change.errors >= MIN_ERRORS)


def _in_words(measure: Measure, change: float) -> str:
    return (
        f"{points(measure, abs(change), '')}{' points' * (measure != 'min_dcf')} {'better' if change < 0 else 'worse'}"
    )


def _rounded(count: float) -> str:
    """Upwards, to one figure."""
    unit = 10 ** math.floor(math.log10(count))
    return f"{math.ceil(count / unit) * unit:,}"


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
    if not change.interval:
        return "too few speakers"
    return f"[{', '.join(points(measure, end) for end in change.interval)}]"


def level_interval(measure: Measure, change: Change) -> str:
    """Of the second system's own figure."""
    if not change.after_interval:
        return "too few speakers"
    return f"[{', '.join(points(measure, end, '') for end in change.after_interval)}]"
