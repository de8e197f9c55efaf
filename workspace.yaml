load_from:
  - python_module:
      module_name: seo_pipeline.definitions
      location_name: seo_pipeline
