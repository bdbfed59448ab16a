"""Runs a script for `headrace python`. Usage: python -m headrace._script SCRIPT [ARGS]"""

import builtins
import sys
import types
from pathlib import Path

from headrace import _session, _sources, _tracebacks, session
from headrace.dbutils import ask
from headrace.pipelines import UnsupportedError


def refuse_magic(place: str, magic: str) -> None:
    if magic != "%pip":
        raise UnsupportedError(f"{place}: a {magic} cell in a notebook that is run as a script")
    print(f"warning: {place}: %pip is not run; install for {sys.executable}", file=sys.stderr)


def run(script: Path, module: types.ModuleType) -> None:
    try:
        _sources.run(script, module, refuse_magic, in_pipeline=False)
    except SystemExit as ending:
        if ending.code:
            raise


def main() -> None:
    del sys.argv[0]
    script = Path(sys.argv[0])
    sys.path.insert(0, str(script.absolute().parent))
    spark = session()
    vars(builtins).update(_session.notebook_names(spark))
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    try:
        run(script, module)
        if not spark.is_stopped:
            ask(spark, "awaitStreams")
    except Exception as error:
        sys.exit(_tracebacks.describe(error))
    finally:
        spark.streams.close()  # Python would wait for the thread of the listeners without end.


if __name__ == "__main__":
    main()
