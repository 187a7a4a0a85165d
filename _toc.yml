format: jb-book
root: book/index
parts:
  - caption: The method
    chapters:
      - file: notebooks/cox
  - caption: The studies
    chapters:
      - file: notebooks/lung
      - file: notebooks/tcga
      - file: notebooks/prostate
      - file: notebooks/esrd
      - file: book/closing
  - caption: Your own patients
    chapters:
      - file: notebooks/compare
      - file: notebooks/cohort
      - file: notebooks/validate
      - file: docs/own-data
      - file: docs/comparing-groups
      - file: docs/prediction-models
      - file: docs/validating-a-model
      - file: docs/manuscript
  - caption: For reviewers
    chapters:
      - file: notebooks/crosscheck
      - file: docs/methods
      - file: docs/data-sources
  - caption: Manual
    chapters:
      - file: docs/commands
      - file: docs/parameters
      - file: docs/api
      - file: docs/results-format
      - file: docs/model-format
      - file: docs/adding-a-paper
      - file: docs/architecture
      - file: docs/speed
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/references
