"""YAML configs, read into typed settings, with errors that name the line and suggest the right word."""

import typing
from pathlib import Path
from typing import Any

import msgspec
import yaml

from phasevox.errors import InputError, suggestion
from phasevox.installation import root
from phasevox.io.text import open_text

MAX_CHARACTERS = 2**18
MAX_DEPTH = 16  # of nesting, and of `base:` files
MAX_ALIASES = 32

Keys = tuple[str, ...]
Places = dict[Keys, str]  # the file and line of each key; () is the file as a whole


def load_config(path: Path, kind: Any) -> Any:
    """Read a config as `kind`: a Settings class, or a union of them told apart by `type:`."""
    return convert(*_read_with_base(path, 0), kind)


def find_config(name: str, beside: Path) -> Path:
    """A config that another names: relative to that file, or else to phasevox's own directory."""
    for directory in (beside.parent, root()):
        if (directory / name).is_file():
            return directory / name
    raise InputError(f"{beside}: names {name}, which is neither beside it nor under {root()}")


def _read_with_base(path: Path, depth: int) -> tuple[dict[str, Any], Places]:
    """`base: other.yaml` starts from that file, so that a variant lists only what differs."""
    values, places = _read_yaml(path)
    if "base" not in values:
        return values, places
    if depth == MAX_DEPTH:
        raise InputError(f"{places['base',]}: `base` leads round in a circle, or past the limit of {MAX_DEPTH} files")
    inherited, inherited_places = _read_with_base(find_config(str(values.pop("base")), path), depth + 1)
    for key, value in values.items():
        both = isinstance(value, dict) and isinstance(inherited.get(key), dict)
        inherited[key] = inherited[key] | value if both else value
    return inherited, inherited_places | places


def _read_yaml(path: Path) -> tuple[dict[str, Any], Places]:
    if not path.exists() and (root() / path).exists():
        raise InputError(f"{path}: does not exist here; phasevox's own is {root() / path}")
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: passes the limit of {MAX_CHARACTERS} characters for a config")
    text = text.expandtabs(4)  # YAML forbids tabs, but editors insert them
    try:
        _check_size(path, text)
        values, node = yaml.safe_load(text), yaml.compose(text)
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise InputError(f"{path}{line}: is not valid YAML: {getattr(error, 'problem', error)}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of `key: value`, with a space after the colon")
    places: Places = {(): str(path)}
    _find_places(node, (), path, places)
    return values, places


def _check_size(path: Path, text: str) -> None:
    depth = aliases = 0
    for event in yaml.parse(text):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if (depth > MAX_DEPTH or aliases > MAX_ALIASES) and event.start_mark:
            raise InputError(
                f"{path}:{event.start_mark.line + 1}: passes the limit of {MAX_DEPTH} levels of nesting "
                f"or {MAX_ALIASES} aliases"
            )


def _find_places(node: yaml.Node | None, keys: Keys, path: Path, places: Places) -> None:
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        inner, place = (*keys, str(key.value)), f"{path}:{key.start_mark.line + 1}"
        if inner in places:
            raise InputError(f"{place}: `{key.value}` is already set at {places[inner]}; keep one of them")
        places[inner] = place
        if value.start_mark.index > key.start_mark.index:  # an alias points back to what was already seen
            _find_places(value, inner, path, places)


def convert(value: Any, places: Places, kind: Any, keys: Keys = ()) -> Any:
    """Check and convert one value, walking into mappings so that an error knows its key."""

    def refusal(cause: object, *inner: str) -> InputError:
        at = (*keys, *inner)
        place = next(places[at[:depth]] for depth in range(len(at), -1, -1) if at[:depth] in places)
        return InputError(": ".join([place, *([".".join(keys)] if keys else []), str(cause)]))

    options = typing.get_args(kind) or (kind,)
    classes = {c.__struct_config__.tag: c for c in options if isinstance(c, type) and issubclass(c, msgspec.Struct)}
    if typing.get_origin(kind) is dict and isinstance(value, dict):
        return {str(key): convert(given, places, options[1], (*keys, str(key))) for key, given in value.items()}
    if not (classes and isinstance(value, dict)):
        try:
            return msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            hint = suggestion(value, options) if typing.get_origin(kind) is typing.Literal else None
            raise refusal(f"unknown value '{value!s:.60}'; {hint}" if hint else error) from None

    value, tag = dict(value), next(iter(classes))
    if len(classes) > 1 and "type" not in value:
        raise refusal(f"`type` is missing; choose from {', '.join(map(str, classes))}")
    if tag is not None and (tag := str(value.pop("type", tag))) not in classes:
        raise refusal(f"type '{tag:.60}' cannot be used here; {suggestion(tag, classes)}", "type")
    fields = {field.name: field for field in msgspec.structs.fields(classes[tag])}
    if unknown := [str(key) for key in value if key not in fields]:
        raise refusal(f"unknown key '{unknown[0]}'; {suggestion(unknown[0], fields)}", unknown[0])
    converted = {}
    for name, field in fields.items():
        if name in value:
            given = value[name]
            if isinstance(field.default, msgspec.Struct) and isinstance(given, dict):  # keep the default's other keys
                given = msgspec.to_builtins(field.default) | given
            converted[name] = convert(given, places, field.type, (*keys, name))
        elif field.required:
            raise refusal(f"`{name}` is missing")
    try:
        return classes[tag](**converted)
    except InputError as error:
        raise refusal(error) from None


def format_config(settings: msgspec.Struct) -> str:
    return yaml.safe_dump(msgspec.to_builtins(settings), sort_keys=False)
