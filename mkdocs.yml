site_name: cloudfis
site_description: Fast, exact fuzzy controllers whose terms may be clouds
theme:
  name: readthedocs
nav:
  - index.md
  - Clouds in five minutes: clouds.md
  - Writing rule bases: rules.md
  - Choosing a defuzzifier: defuzzifiers.md
  - Seeing inside: inspecting.md
  - Simulating and comparing: control.md
  - When clouds help: when-clouds-help.md
  - Learning from data: learning.md
  - The cloud toolbox: toolbox.md
  - Hesitant fuzzy sets: hesitant.md
  - Coming from scikit-fuzzy or MATLAB: migrating.md
  - File formats: formats.md
  - Limits: limits.md
  - Performance: performance.md
  - Architecture: architecture.md
  - API reference: api.md
  - Changelog: changelog.md
  - License: license.md
markdown_extensions:
  - tables
  - toc
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            show_source: false
            merge_init_into_class: true
            members_order: source
            show_root_heading: true
            show_submodules: false
validation:
  omitted_files: warn
  anchors: warn
