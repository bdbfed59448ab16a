"""Installs the Java programs that tests and benchmarks run beside Headrace."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from devkit import pins, toolchain

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>headrace</groupId><artifactId>peer</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""
DEPENDENCY = """<dependency>
<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"""
# Some POMs name other repositories. A mirror in the user's own settings comes before this one.
SETTINGS = """<settings><mirrors><mirror><id>central</id><mirrorOf>*</mirrorOf>
<url>https://repo.maven.apache.org/maven2</url></mirror></mirrors></settings>"""


def java_environment() -> dict[str, str]:
    """Puts a JDK and Maven on the path, fetching them only where the machine has none."""
    env = dict(os.environ, SPARK_LOCAL_IP="127.0.0.1")
    if not (shutil.which("java") and shutil.which("mvn")):
        java = toolchain.conda("java", pins.CONDA_JAVA)
        env |= {"JAVA_HOME": f"{java}/lib/jvm", "PATH": f"{java}/bin{os.pathsep}{env['PATH']}"}
    return env


def fill_jars(folder: Path, artifacts: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wanted = "".join(DEPENDENCY.format(*artifact.split(":")) for artifact in artifacts)
        (scratch / "pom.xml").write_text(POM.format(wanted))
        (scratch / "settings.xml").write_text(SETTINGS)
        options = ["--quiet", "--batch-mode", "--global-settings=settings.xml"]
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}"]
        toolchain.run("mvn", *options, *goal, env=java_environment(), cwd=scratch)


def jars(name: str, artifacts: Sequence[str]) -> Path:
    """A folder with the given Maven artifacts and all that they need."""
    return toolchain.cached(name, artifacts, lambda folder: fill_jars(folder, artifacts))


def fill_spark(folder: Path) -> None:
    toolchain.fill_venv(folder, pins.PYTHON_SPARK)
    target = next(folder.glob("lib/*/site-packages/pyspark/jars"))
    with tempfile.TemporaryDirectory() as scratch:
        fill_jars(Path(scratch), [pins.MAVEN_DELTA])
        for jar in Path(scratch).glob("*.jar"):
            if jar.name.startswith(("delta-", "unitycatalog-")):
                shutil.copy(jar, target)


def spark_python() -> Path:
    folder = toolchain.cached("spark", [*pins.PYTHON_SPARK, pins.MAVEN_DELTA], fill_spark)
    return folder / "bin/python"
