#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

from phasevox.api.adaptation import adapt
from phasevox.api.terminal import adaptation_text
from phasevox.engine.command import Command
from phasevox.report.plots import tippett_plot
from phasevox.stages.figures import require_new

with Command("Fit a model to recordings of other people that were made like your case, and check the fit.") as command:
    command.add_path("--model", "an exported model, or its recipe's work directory (default: the ready model)")
    command.add_path("--encoder", "a pretrained ONNX speaker encoder, to add as a stream")
    command.add_channel()
    command.add_json()
    command.add_argument("--force", action="store_true", help="replace the model and its plot if they exist")
    command.add_path("reference", "five or more other people: a <speaker>/[<session>/] tree, or a data directory")
    command.add_path("out", "the model file to write; its Tippett plot goes beside it")
    args = command.parse_args()
    picture = args.out.with_name(f"{args.out.stem}.tippett.png")
    require_new(picture, args.force)
    result = adapt(args.model, args.reference, args.out, encoder=args.encoder, channel=args.channel, replace=args.force)
    if result.is_calibrated:
        title = f"Tippett: {result.people} people, each left out in turn"
        tippett_plot(title, {"adapted": result.scores}, result.is_target).savefig(picture, dpi=150)
    else:
        picture.unlink(missing_ok=True)  # of the model that was replaced
    print(adaptation_text(result, args.out, picture, as_json=args.json))
