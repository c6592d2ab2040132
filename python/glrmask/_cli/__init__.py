"""The `glrmask` command."""

import argparse
import errno
import io
import os
import sys
import warnings
from collections.abc import Sequence

from .._error import GlrMaskWarning
from .._generated import __version__
from . import bench, check, compile, match, parse, sample
from .failure import Failure, Status

_COMMANDS = {
    "check": check,
    "match": match,
    "parse": parse,
    "sample": sample,
    "compile": compile,
    "bench": bench,
}
_EPILOG = """\
examples:
  glrmask check person.json
  glrmask match person.json answer.txt
  glrmask parse tools.yaml reply.txt --tool-style qwen3-coder
  glrmask sample models:Person
  glrmask sample tools.yaml --tool-choice required
  glrmask sample query.lark -n 5
  glrmask compile person.json --tokenizer tokenizer.json -o person.glrmask
  glrmask bench person.json --tokenizer tokenizer.json

exit status:
  0  success
  1  the answer is no: check refused a grammar, or match or parse a text
  2  anything else went wrong"""


def main(arguments: Sequence[str] | None = None) -> int:
    # A message may quote any character, whatever the terminal's encoding.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(arguments)
    try:
        # The commands print a grammar's warnings themselves, after the name of its file.
        with warnings.catch_warnings(action="ignore", category=GlrMaskWarning):
            status: Status = options.run(options)
        sys.stdout.flush()
    except Failure as failure:
        print(f"glrmask: {failure}", file=sys.stderr)
        return Status.TROUBLE
    except OSError as error:
        if not _is_closed_pipe(error):
            print(f"glrmask: {error.strerror or error}", file=sys.stderr)
            return Status.TROUBLE
        # The reader has had enough, as `head` does. Python would try to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.SUCCESS
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    return status


def _is_closed_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error.errno == errno.EINVAL
    )


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="glrmask",
        description="Try out, compile and time grammars and JSON Schemas.",
        epilog=_EPILOG,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"glrmask {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary = module.DESCRIPTION.partition("\n")[0]
        command = commands.add_parser(
            name, help=summary, description=module.DESCRIPTION, formatter_class=layout
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
