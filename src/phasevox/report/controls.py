"""What the controls say: is a gain the voice's, or the equipment's?"""

from phasevox.report import verdict
from phasevox.report.results import Controls, Results
from phasevox.report.table import Table, percent
from phasevox.scoring.comparison import Change, Measure

KEPT = 0.5  # of a gain, below which it has not survived
CHANCE = 0.4  # an EER above this is as good as guessing
CAPTION = (
    "On a sample of the trials. An all-pass filter changes phase alone, as another microphone would; the enrolment and "
    "the test each get their own. Pauses hold the equipment and the room, and little of the voice but breath."
)


def what_controls_say(controls: Controls, primary: Measure, *, has_helped: bool) -> str:
    """Sentences to follow the verdict."""
    said, heard = "", controls.pauses.phase_alone.changes["eer"] if controls.pauses else None
    hears_equipment = bool(heard and heard.after_interval and heard.after_interval[1] < CHANCE)
    if has_helped:
        measure = verdict.judged_by(controls.all_pass.final, primary)
        plain, filtered = (control.final.changes[measure] for control in (controls.as_recorded, controls.all_pass))
        went = f"a different all-pass filter on each side ({verdict.value(measure, filtered.before)} to "
        went += f"{verdict.value(measure, filtered.after)})"
        if _gain(filtered) < KEPT * _gain(plain):
            said = f" The gain does not survive {went}, so it depends on the equipment staying the same."
        elif not verdict.has_helped(filtered):
            said = f" It is unclear whether the gain survives {went}."
        elif hears_equipment or not heard:
            said = f" The gain survives {went}, but may still be the equipment's."
        else:
            said = f" The gain survives {went}, so it appears to be the voice's."
    if not heard:
        return f"{said} There are too few pauses to try."
    meaning = (
        "so they hear the equipment or the room" if hears_equipment else "which is not clearly better than guessing"
    )
    return f"{said} On the pauses alone the phase streams have an EER of {heard.after:.0%}, {meaning}."


def _gain(change: Change) -> float:
    """Relative to the error, which a control may raise."""
    return 1 - change.after / max(change.before, 1e-9)


def controls_table(results: Results) -> Table:
    rows = []
    for condition in results.conditions.values():
        if controls := condition.controls:
            named = {
                "as recorded": controls.as_recorded,
                "all-pass filters": controls.all_pass,
                "pauses alone": controls.pauses,
            }
            for name, control in named.items():
                if control:
                    final, alone = control.final.changes["eer"], control.phase_alone.changes["eer"]
                    errors = map(percent, (final.before, alone.after, final.after))
                    change = verdict.points("eer", final.after - final.before), verdict.interval("eer", final)
                    rows.append([f"{condition.label}: {name}", *errors, *change])
    header = ["audio", "mfcc EER %", "phase alone EER %", "final EER %", *verdict.HEADER[3:]]
    return Table("Voice or equipment", header, rows, CAPTION)
