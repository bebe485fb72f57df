import os
import shutil
import sys

import pytest

from tests.delegate.project import CANARY, Project
from tests.support.chat import FakeChat


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project without a sandbox. Teardown asserts that the API rejected no request and never got the canary."""
    with FakeChat() as api:
        project = Project(tmp_path, api)
        monkeypatch.chdir(project.root)
        monkeypatch.setenv("HOME", str(project.home))
        monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
        yield project
    assert not api.violations
    assert CANARY not in api.request_text


@pytest.fixture
def sandboxed_project(project):
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    project.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return project
