#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import argparse
import sys

from phasevox.engine.command import Command
from phasevox.engine.recipes import read_recipe
from phasevox.experiment.launching.launch import Launch
from phasevox.experiment.launching.options import recipe_command

LOCK_DESCRIPTOR = 9  # opened by utils/recipe.sh

with Command("Parse a recipe's options, for utils/recipe.sh.") as command:
    command.add_argument("action", choices=("variables", "begin"), help="print shell variables, or start the run")
    command.add_path("directory", "the recipe's")
    command.add_argument("options", nargs=argparse.REMAINDER)
    args = command.parse_args()
    sys.argv[0] = read_recipe(args.directory).name  # messages speak as the recipe
    if {"-h", "--help"} & set(args.options):
        print(f"cat <<'HELP'\n{recipe_command([args.directory]).format_help()}HELP\nexit")
    else:
        launch = Launch(args.directory, args.options)
        print(launch.variables() if args.action == "variables" else launch.begin(LOCK_DESCRIPTOR))
