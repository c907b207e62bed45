#!/bin/sh
"exec" "${0%/*}/../utils/python.sh" "$0" "$@"  # fmt: skip

import argparse
import sys

from phasevox.installation import RECIPES
from phasevox.pipeline.command import Command
from phasevox.pipeline.recipe import Recipe
from phasevox.pipeline.recipe_options import recipe_command

LOCK_DESCRIPTOR = 9  # opened by utils/recipe.sh

with Command("Parse a recipe's options, for utils/recipe.sh.") as command:
    command.add_argument("action", choices=("variables", "begin"), help="print shell variables, or start the run")
    command.add_argument("recipe", choices=RECIPES)
    command.add_path("directory", "the recipe's own")
    command.add_argument("options", nargs=argparse.REMAINDER)
    args = command.parse_args()
    sys.argv[0] = args.recipe  # messages speak as the recipe
    if {"-h", "--help"} & set(args.options):
        print(f"cat <<'HELP'\n{recipe_command(args.recipe).format_help()}HELP\nexit")
    else:
        recipe = Recipe(args.recipe, args.directory, recipe_command(args.recipe).parse_args(args.options))
        print(recipe.variables() if args.action == "variables" else recipe.begin(LOCK_DESCRIPTOR))
