"""What a script's process is told by whatever started it, in the variable HEADRACE_TASK."""

import json
import os
from dataclasses import dataclass, field

VARIABLE = "HEADRACE_TASK"


@dataclass
class Task:
    parameters: dict[str, str] = field(default_factory=dict)
    """The values of widgets, which are settings too."""
    settings: dict[str, str] = field(default_factory=dict)
    import_path: list[str] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    entry_point: str = ""
    """If set, the script is a package, and this names one of its entry points."""
    values_folder: str = ""
    """Set in a job; src/jobs/script_task.h says what it holds."""
    socket: str = ""
    """Of the server of the notebook that runs this one. Empty to start a server."""
    result_file: str = ""
    """Takes the value of `dbutils.notebook.exit`."""
    depth: int = 0
    """How many notebooks wait for this one."""
    notebook: str = ""
    """The absolute path of the source that is running."""


# Taken out of the environment, so that a script which starts another passes none of it on.
TASK = Task(**json.loads(os.environ.pop(VARIABLE, "{}")))
