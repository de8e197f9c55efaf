"""A staging environment for the small project, and a driver that works in it."""

import os
from dataclasses import replace
from unittest.mock import patch

from seo_pipeline.config.variables import ENVIRONMENT_VARIABLE
from seo_pipeline.destinations.directory import DirectoryDestination
from seo_pipeline.destinations.protocol import Conflict
from seo_pipeline_tests.support.driver import Driver


def within(name):
    return patch.dict(os.environ, {ENVIRONMENT_VARIABLE: name})


def add_staging(project, **settings):
    """Declare it, and return its folder."""
    own = {"base_url": "https://staging.example", "destination": {"path": "stage"}}
    project.config["environments"] = {"staging": own | settings}
    project.save()
    return project.directory / "stage"


class EditedFolder(DirectoryDestination):
    """A custom destination that takes any change to a file for a person's edit, as a CMS would."""

    def __init__(self, config, folder):
        super().__init__(folder / config.destination.path)

    def put(self, documents):
        outcomes = super().put(documents)
        return [replace(one, edited=True) if isinstance(one, Conflict) else one for one in outcomes]


class StagingDriver(Driver):
    """It chooses staging only while it works, so that a test can drive production beside it."""

    def __init__(self, *args, **options):
        with within("staging"):
            super().__init__(*args, **options)

    def plan(self, confirm_as=None):
        with within("staging"):
            return super().plan(confirm_as)

    def _current_project(self):
        with within("staging"):
            return super()._current_project()
