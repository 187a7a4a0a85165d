# For conda, mamba or micromamba, from the root of the checkout:
#   micromamba create -f environment.yml && micromamba activate survutil && survutil build
# The libraries are those of pyproject.toml, at their newest. `make book` uses the exact pins.
name: survutil
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - make
  - pip
  - pip:
      - --editable .[cluster,dev,lab]
