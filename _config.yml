# Jupyter Book's settings. `survutil build` executes the chapters and fills in the pages first,
# then hands Jupyter Book one flat folder: paths here are relative to book/.
title: Survival studies, re-run
author: ""
copyright: ""

execute:
  execute_notebooks: "off"
  stderr_output: remove

parse:
  myst_enable_extensions: [amsmath, attrs_block, attrs_inline, colon_fence, deflist, dollarmath]

html:
  use_multitoc_numbering: false

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list has thebe, whose script throws on every page.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinxcontrib.bibtex
    language: en
    smartquotes: false
    myst_heading_anchors: 3
    highlight_language: none
    bibtex_bibfiles: [references.bib]
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_code_prompt_show: Code
    nb_code_prompt_hide: Hide code
    mathjax_path: mathjax/tex-chtml.js
    mathjax3_config:
      loader: {load: ["[tex]/textmacros", "[tex]/unicode"]}
      tex: {packages: {"[+]": [textmacros, unicode]}}
      options: {enableMenu: false}
    html_copy_source: false
    html_show_copyright: false
    html_show_search_summary: false  # Summaries need a web server.
    html_theme_options:
      navbar_persistent: []  # Otherwise the search bar is doubled and the phone menu is dead.
      footer_content_items: []
      use_download_button: false
      use_fullscreen_button: false
      show_toc_level: 1
