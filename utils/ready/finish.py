"""Give a trained model the ready model's title, which says what it was trained on."""

from phasevox.engine.command import Command
from phasevox.installation import READY_TITLE
from phasevox.store.model_file import read_model, write_model

with Command(__doc__) as command:
    command.add_argument("corpora", help="their names")
    command.add_path("model", "as the recipe exported it")
    command.add_path("out", "the file to write")
    args = command.parse_args()
    exported = read_model(args.model)
    exported.description.title = f"{READY_TITLE}, trained on {args.corpora}"
    write_model(args.out, exported.description, exported.system.streams)
