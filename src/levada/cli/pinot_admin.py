"""Take the arguments of Pinot's pinot-admin.sh. No controller or broker is contacted.

examples:
  levada pinot-admin AddSchema -schemaFile schema.json -exec
  levada pinot-admin AddTable -tableConfigFile table.json -exec
  levada pinot-admin LaunchDataIngestionJob -jobSpecFile job-spec.yml --map /data=./data
"""

import json
import os
import re
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterator

from levada.cli.options import add_flow_options, pair
from levada.frontends import allow_deep_flows, read_flow
from levada.frontends.configs import Entry, json_config
from levada.frontends.pinot.flow import compile_flow
from levada.frontends.pinot.schema import read_schema
from levada.pinot.catalogue import Catalogue
from levada.runner.paths import mapped
from levada.runner.run import Run
from levada.settings import Settings, load_settings

_ADDRESSES = (
    "controllerHost", "controllerPort", "controllerProtocol", "brokerHost", "brokerPort",
    "brokerProtocol", "user", "password", "authToken", "authTokenUrl",
)  # fmt: skip
# A comment, or a key and its value. A backslash takes the next character, even a line's end.
_PROPERTY = re.compile(
    r"(?m)^[ \t\f]*+(?:[#!].*|(?=.)((?:[^\s=:\\]|\\\n[ \t\f]*|\\.)*)"
    r"(?:[ \t\f]|\\\n)*[=:]?(?:[ \t\f]|\\\n)*((?:[^\\\n]|\\[\s\S])*))"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.)|\n[ \t\f]*)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def configure(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, perform: Callable[..., int], *, asks: bool = True) -> ArgumentParser:
        own = commands.add_parser(name, help=perform.__doc__, allow_abbrev=False)
        own.set_defaults(perform=perform, exec=not asks)
        if asks:
            own.add_argument("-exec", action="store_true", help="without it, nothing is done")
        for address in _ADDRESSES:
            own.add_argument(f"-{address}", help=SUPPRESS)
        add_flow_options(own)
        return own

    add = command("AddSchema", _add_schema).add_argument
    add("-schemaFile", required=True)
    add("-override", action="store_true", help="Pinot's controller does so by default")
    add = command("AddTable", _add_table).add_argument
    add(
        "-tableConfigFile", "-tableConf", "-tableConfig", "-filePath", "-offlineTableConfigFile",
        "-realtimeTableConfigFile", required=True,
    )  # fmt: skip
    add("-schemaFile", "-schemaFileName", "-schema")
    add("-update", action="store_true")
    command("DeleteTable", _delete_table).add_argument("-tableName", required=True)
    command("DeleteSchema", _delete_schema).add_argument("-schemaName", required=True)
    add = command("LaunchDataIngestionJob", _launch, asks=False).add_argument
    add("-jobSpecFile", "-jobSpec", required=True)
    add("-values", nargs="+", action="extend", type=pair, default=[], metavar="NAME=VALUE")
    add("-propertyFile")
    add = command("PostQuery", _post_query, asks=False).add_argument
    add("-query", required=True)


def run(args: Namespace) -> int:
    if not args.exec:
        print("nothing was done: add -exec", file=sys.stderr)
        return 0
    allow_deep_flows()
    return int(args.perform(args, load_settings(vars(args))))


def _config(path: str, settings: Settings) -> Entry:
    return json_config(read_flow(mapped(path, settings.map)))


def _say(status: str) -> int:
    print(json.dumps({"status": status}))
    return 0


def _add_schema(args: Namespace, settings: Settings) -> int:
    """add a schema, or add columns to one"""
    config = _config(args.schemaFile, settings)
    Catalogue(settings).put_schema(config)
    return _say(f"{read_schema(config).name} successfully added")


def _add_table(args: Namespace, settings: Settings) -> int:
    """add an offline table, or update its config"""
    schema = args.schemaFile and _config(args.schemaFile, settings)
    config = _config(args.tableConfigFile, settings)
    name = Catalogue(settings).put_table(config, schema, update=args.update).name
    if args.update:
        return _say(f"TableConfigs updated for {name}")
    return _say(
        f"{f'TableConfigs {name}' if schema else f'Table {name}_OFFLINE'} successfully added"
    )


def _delete_table(args: Namespace, settings: Settings) -> int:
    """drop a table and its rows"""
    return _say(f"Tables: [{Catalogue(settings).drop_table(args.tableName).name}_OFFLINE] deleted")


def _delete_schema(args: Namespace, settings: Settings) -> int:
    """drop a schema that no table uses"""
    Catalogue(settings).drop_schema(args.schemaName)
    return _say(f"Schema {args.schemaName} deleted")


def _launch(args: Namespace, settings: Settings) -> int:
    """run a batch ingestion job"""
    text = read_flow(mapped(args.propertyFile, settings.map)).text if args.propertyFile else ""
    properties = {name: os.environ.get(name, value) for name, value in _properties(text)}
    values = {**properties, **settings.parameters, **dict(args.values)}
    with Run(settings._replace(parameters=values), sys.stdout.buffer) as job:
        compile_flow(read_flow(mapped(args.jobSpecFile, settings.map)), job, looks_beside=False)
        print(job.finish(), file=sys.stderr)
    return 0


def _properties(text: str) -> Iterator[tuple[str, str]]:
    """The entries of a file of Java's properties."""

    def character(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2] or "")

    def plain(part: str) -> str:
        halves = _ESCAPE.sub(character, part)
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    entries = _PROPERTY.findall(re.sub(r"\r\n?", "\n", text))
    return ((plain(name), plain(value)) for name, value in entries if name)


def _post_query(args: Namespace, settings: Settings) -> int:
    """print the broker's answer to a query"""
    from contextlib import closing

    from levada.pinot.broker import Broker

    with closing(Broker(settings.warehouse)) as broker:
        response = broker.respond(args.query)
    print(json.dumps(response))
    return int(bool(response["exceptions"]))
