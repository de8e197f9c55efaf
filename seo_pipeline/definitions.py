"""What `workspace.yaml` loads: the project in SEO_PIPELINE_PROJECT, or else the example."""

import os

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.config.project import load_project
from seo_pipeline.config.variables import PROJECT_VARIABLE
from seo_pipeline.orchestration.compat.quick_storage import speed_up_storage
from seo_pipeline.orchestration.definitions import definitions_of
from seo_pipeline.orchestration.executors import stage_executor

speed_up_storage()
_project = load_project(None if os.environ.get(PROJECT_VARIABLE) else example_directory())
defs = definitions_of(_project, stage_executor(_project.directory))
