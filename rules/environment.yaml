# Only for `--sdm conda`. An ordinary run uses the environment that phylowf is installed in.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - arviz-stats-core >=0.8
  - biopython >=1.85
  - cvxpy >=1.6
  - dendropy >=5
  - jinja2 >=3.1
  - jsonschema >=4.18
  - matplotlib-base >=3.9
  - msprime >=1.3.2
  - numba >=0.61
  - numpy >=2
  - pandas >=2.2
  - platformdirs >=4
  - pyyaml >=6
  - requests >=2.31
  - scipy >=1.14
  - urllib3 >=2.6.3
