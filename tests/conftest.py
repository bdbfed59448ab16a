import os
from pathlib import Path

import pytest
from harness import ROOT, Project
from services.aws import aws, moto, moto_url  # noqa: F401
from services.connect import server, spark  # noqa: F401
from services.kafka import kafka, topic  # noqa: F401
from services.key_stores import stores  # noqa: F401
from services.postgres import database, postgres  # noqa: F401
from services.schema_registry import registry  # noqa: F401
from services.spark_cluster import cluster  # noqa: F401
from services.stores import azure, azurite, gcs, s3, seaweedfs, store  # noqa: F401

# Else gRPC restarts its threads between a fork and its exec, and may abort the child.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"


@pytest.fixture(scope="session", autouse=True)
def own_configuration(tmp_path_factory):
    """Keeps the key to secrets out of the user's home, and AWS's SDK from the instance's role."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("configuration")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.delenv("HEADRACE_SECRET_KEY", raising=False)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def shared() -> Path:
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the outside data in ../shared")
    return folder
